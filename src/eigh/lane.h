/* eigh with a matrix in each lane: a GPU thread or a SIMD lane. */
#pragma once
#include "eigh/lane_jacobi.h"
#include "eigh/lane_tridiagonal.h"

INLINE measures begin(const eigh_job *job, eigh_form form, group g, holding h, prefetcher *ahead) {
    load_matrices(g, &job->a, form.a_layout, h.a, form.n, form.n, NO_PREFETCH);
    const measures m = take_scaled(job, h, form.n);
    if (form.method == JACOBI) return m;
    tridiagonalise(h, form.n, ahead);
    if (form.vectors) start_vectors(h, form.n, ahead);
    return m;
}

INLINE void end(const eigh_job *job, eigh_form form, group g, holding h, measures m, real negligible,
                prefetcher *ahead) {
    const int n = form.n;
    const mask unconverged = form.method == JACOBI ? jacobi(job, h, n, form.vectors, m.largest)
                                                   : end_iteration(h, n, form.vectors, negligible);
    sort_pairs(h, n, form.vectors);
    if (form.method == TRIDIAGONAL && form.vectors) end_vectors(h, n, ahead);
    const integer info = finish(h, n, form.vectors, m, unconverged);
    if (job->info.data) store_integer(g, &job->info, info);
    store_reals(g, &job->values, form.values_layout, h.d, n);
    if (form.vectors) store_matrices(g, &job->vectors, form.vectors_layout, h.z, n, n, NO_PREFETCH);
}

/* `g` and, if `groups` says so, the one after it. */
INLINE void run_lanes(const eigh_job *job, eigh_form form, group g, const holding *h, int groups) {
    const int n = form.n;
    const group each[MOST_GROUPS] = {g, {g.batch, g.first + g.count, g.count}};
    prefetcher ahead = prefetcher_after(g, &job->a, &job->vectors, (i64)n * n * ELEMENT_BYTES);
    measures m[MOST_GROUPS];
    real negligible[MOST_GROUPS];
    UNROLLED_FOR (int i = 0; i < groups; i++) {
        m[i] = begin(job, form, each[i], h[i], &ahead);
        negligible[i] = form.method == JACOBI ? real_of(0) : negligible_in(h[i], n);
    }
    if (form.method == TRIDIAGONAL)
        SIZED_FOR (int top = 0; top < n - 2; top++) split_off(h, groups, n, form.vectors, top, negligible);
    UNROLLED_FOR (int i = 0; i < groups; i++) end(job, form, each[i], h[i], m[i], negligible[i], &ahead);
}
