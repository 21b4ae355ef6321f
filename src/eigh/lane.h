/* eigh with a matrix in each lane: a GPU thread or a SIMD lane. */
#pragma once
#include "eigh/lane_jacobi.h"
#include "eigh/lane_tridiagonal.h"

INLINE void run_lanes(const eigh_job *job, eigh_form form, group g, holding h) {
    const int n = form.n;
    prefetcher ahead = prefetcher_after(g, &job->a, &job->vectors, (i64)n * n * ELEMENT_BYTES);
    load_matrices(g, &job->a, form.a_layout, h.a, n, n, NO_PREFETCH);
    const measures m = take_scaled(job, h, n);
    mask unconverged;
    if (form.method == TRIDIAGONAL) {
        tridiagonalise(h, n, &ahead);
        if (form.vectors) start_vectors(h, n, &ahead);
        unconverged = diagonalise(h, n, form.vectors);
    } else {
        unconverged = jacobi(job, h, n, form.vectors, m.largest);
    }
    sort_pairs(h, n, form.vectors);
    if (form.method == TRIDIAGONAL && form.vectors) end_vectors(h, n, &ahead);
    const integer info = finish(h, n, form.vectors, m, unconverged);
    if (job->info.data) store_integer(g, &job->info, info);
    store_reals(g, &job->values, form.values_layout, h.d, n);
    if (form.vectors) store_matrices(g, &job->vectors, form.vectors_layout, h.z, n, n, NO_PREFETCH);
}
