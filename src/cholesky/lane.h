/* The Cholesky family with a matrix in each lane: a GPU thread or a SIMD lane. */
#pragma once
#include "cholesky/lane_factor.h"
#include "kernel/lane_triangle.h"
#include "triangular/lane.h"

/* Registers on a GPU, and scratch on a CPU. */
typedef struct {
    view a, x;
    divisor *by; /* for each diagonal entry */
} holding;

INLINE real probe_lower(view a, cholesky_form form) {
    real probe = real_of(0);
    SIZED_FOR (int i = 0; i < form.n; i++) {
        real row_probe = real_part(*at(a, i, i)) * 0; /* short chains, which a CPU overlaps */
        SIZED_FOR (int j = 0; j < i; j++) row_probe = probed(row_probe, *at(a, i, j));
        probe += row_probe;
    }
    if (IS_COMPLEX && form.task == SUBSTITUTE)
        SIZED_FOR (int i = 0; i < form.n; i++) probe = probed(probe, *at(a, i, i));
    return probe;
}

/* X = L⁻ᴴ L⁻¹ X, where Lᴴ X = Y is Lᵀ conj(X) = conj(Y). */
INLINE void substitute(holding h, int n, int columns, bool conjugate) {
    if (conjugate) conjugate_all(h.x, n, columns);
    solve_lower(h.a, false, h.by, 1, h.x, n, columns);
    conjugate_all(h.x, n, columns);
    solve_upper(transposed(h.a), false, h.by, h.x, n, columns);
    if (!conjugate) conjugate_all(h.x, n, columns);
}

INLINE void store_solutions(const cholesky_job *job, cholesky_form form, group g, holding h, mask failed) {
    ROLLED_FOR (i64 first = 0; first < job->right_hand_sides; first += form.chunk) {
        const int present = (int)MIN(form.chunk, job->right_hand_sides - first);
        const int width = working_width(form.chunk, present);
        load_columns(g, &job->b, form.b_layout, h.x, form.n, width, first, present);
        substitute(h, form.n, width, job->conjugate);
        spoil(h.x, form.n, width, failed);
        store_columns(g, &job->result, form.result_layout, h.x, form.n, width, first, present);
    }
}

INLINE void run_lanes(const cholesky_job *job, cholesky_form form, group g, holding h, prefetcher *ahead) {
    const int n = form.n;
    const i64 bytes = (i64)n * n * ELEMENT_BYTES;
    pace(ahead, g, &job->a, bytes, form.task == FACTOR ? &job->result : &job->a, bytes);
    load_lower(g, &job->a, form.a_layout, h.a, n, ahead);
    const mask non_finite = saw_non_finite(probe_lower(h.a, form));
    if (form.task == SUBSTITUTE)
        SIZED_FOR (int k = 0; k < n; k++) h.by[k] = divisor_of(*at(h.a, k, k));
    else
        factor(h.a, h.by, n, ahead);
    integer info = integer_of(0);
    SIZED_FOR (int k = n - 1; k >= 0; k--)
        info = select_integer(is_bad_pivot(form.task, *at(h.a, k, k)), integer_of(k + 1), info);
    info = select_integer(non_finite, integer_of(NOT_FINITE), info);
    if (job->info.data) store_integer(g, &job->info, info);
    if (form.task != FACTOR) {
        store_solutions(job, form, g, h, info != 0);
        return;
    }
    store_triangular(g, &job->result, form.result_layout, h.a, n, info != 0, ahead);
}
