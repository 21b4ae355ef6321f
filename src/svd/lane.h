/* The SVD family with a matrix in each lane: a GPU thread or a SIMD lane. */
#pragma once
#include "kernel/subnormals.h"
#include "svd/lane_bidiagonal.h"
#include "svd/rescale.h"

/* Adding 0 makes every zero +0, so that idle sweeps for a neighbour's sake leave no trace. */
INLINE scalar settled(scalar z, mask failed) { return choose(failed, scalar_nan(), added(z, scalar_of(0))); }

/* conj(U S⁻¹ Wᵀ), the pseudo-inverse's transpose, replaces A. The inverses of the values are in `e`. */
INLINE void pseudo_invert(holding h, svd_form form, real down, mask failed) {
    SIZED_FOR (int j = 0; j < form.n; j++) {
        SIZED_FOR (int k = 0; k < form.n; k++) h.c[k] = scaled(*at(h.sides[SHORT_SIDE], j, k), h.e[k]);
        SIZED_FOR (int i = 0; i < form.rows; i++) {
            scalar sum = scalar_of(0);
            SIZED_FOR (int k = 0; k < form.n; k++)
                sum = plus_product(sum, *at(h.sides[LONG_SIDE], i, k), h.c[k]);
            *at(h.a, i, j) = settled(scaled(conjugated(sum), down), failed);
        }
    }
}

/* x = conj(W) S⁻¹ Uᴴ b for one column, and |b - U Uᴴ b|² over the columns of U that count. */
INLINE real solve_column(holding h, svd_form form, int column, real up, integer rank) {
    const view u = side_view(h, side_of_u(form)), w = side_view(h, side_of_w(form));
    const int equations = side_rows(form, side_of_u(form)), unknowns = side_rows(form, side_of_w(form));
    const real b_up = scale_column(from(h.b, 0, column), equations);
    SIZED_FOR (int k = 0; k < form.n; k++) {
        scalar sum = scalar_of(0);
        SIZED_FOR (int i = 0; i < equations; i++) sum = plus_inner(sum, *at(u, i, k), *at(h.b, i, column));
        h.c[k] = scaled(sum, select_real(rank > k, real_of(1), real_of(0)));
    }
    const real presence = residual_weight(rank, equations);
    real squares = real_of(0);
    SIZED_FOR (int i = 0; i < equations; i++) {
        scalar rest = *at(h.b, i, column);
        SIZED_FOR (int k = 0; k < form.n; k++) rest = minus_product(rest, *at(u, i, k), h.c[k]);
        squares = plus_square(squares, scaled(rest, presence));
    }
    SIZED_FOR (int k = 0; k < form.n; k++) h.c[k] = scaled(h.c[k], h.e[k]);
    SIZED_FOR (int i = 0; i < unknowns; i++) {
        scalar sum = scalar_of(0);
        SIZED_FOR (int k = 0; k < form.n; k++) sum = plus_inner(sum, *at(w, i, k), h.c[k]);
        *at(h.x, i, column) = settled(unscaled_solution(sum, up, b_up), rank < 0);
    }
    return select_real(rank < 0, real_nan(), unscaled_residual(squares, b_up));
}

INLINE void store_solutions(const svd_job *job, svd_form form, group g, holding h, real up, integer rank) {
    ROLLED_FOR (i64 first = 0; first < job->right_hand_sides; first += form.chunk) {
        const int present = (int)MIN(form.chunk, job->right_hand_sides - first);
        const int width = working_width(form.chunk, present);
        load_columns(g, &job->b, form.b_layout, h.b, side_rows(form, side_of_u(form)), width, first, present);
        SIZED_FOR (int j = 0; j < width; j++) {
            const real squares = solve_column(h, form, j, up, rank);
            operand residual = job->residuals;
            residual.data += MIN(first + j, job->right_hand_sides) * residual.column_step;
            if (j < present) store_real(g, &residual, squares);
        }
        store_columns(g, &job->x, form.x_layout, h.x, side_rows(form, side_of_w(form)), width, first,
                      present);
    }
}

INLINE void store_side(const svd_job *job, svd_form form, group g, holding h, int side, mask failed) {
    const int rows = side_rows(form, side), columns = side_columns(form, side);
    spoil(h.sides[side], rows, columns, failed);
    store_matrices(g, &job->sides[side], form.side_layouts[side], h.sides[side], rows, columns, NO_PREFETCH);
}

INLINE void store_results(const svd_job *job, svd_form form, group g, holding h, measures m, integer info) {
    const mask failed = info != 0;
    const integer rank = finish_values(job, h, form, m, failed);
    if (job->info.data) store_integer(g, &job->info, info);
    if (job->rank.data) store_integer(g, &job->rank, rank);
    if (job->values.data) store_reals(g, &job->values, form.values_layout, h.d, form.n);
    if (form.task == DECOMPOSE) {
        fix_phases(h, form);
        store_side(job, form, g, h, LONG_SIDE, failed);
        store_side(job, form, g, h, SHORT_SIDE, failed);
    } else if (form.task == PSEUDO_INVERT) {
        pseudo_invert(h, form, m.by.down, failed);
        store_matrices(g, &job->x, form.x_layout, h.a, form.rows, form.n, NO_PREFETCH);
    } else if (form.task == LEAST_SQUARES) {
        store_solutions(job, form, g, h, m.by.up, rank);
    }
}

/* `g` and, if `groups` says so, the one after it. */
INLINE void run_lanes(const svd_job *job, svd_form form, group g, const holding *h, int groups) {
    const group each[MOST_GROUPS] = {g, {g.batch, g.first + g.count, g.count}};
    prefetcher ahead =
        prefetcher_after(g, &job->a, &job->sides[LONG_SIDE], (i64)form.rows * form.n * ELEMENT_BYTES);
    measures m[MOST_GROUPS];
    real norm[MOST_GROUPS], up[MOST_GROUPS];
    UNROLLED_FOR (int i = 0; i < groups; i++) {
        load_matrices(each[i], &job->a, form.a_layout, h[i].a, form.rows, form.n, NO_PREFETCH);
        m[i] = scale_matrix(h[i].a, form.rows, form.n);
        bidiagonalise(h[i], form, &ahead);
        up[i] = scale_bidiagonal(h[i], form.n, &norm[i]);
        if (has_vectors(form)) start_vectors(h[i], form);
    }
    const bool decays = form.n > 8; /* an identity's zeros fill with products of many small sines */
    if (decays) flush_subnormals(true);
    ROLLED_FOR (int bottom = form.n - 1; bottom > 1; bottom--) split_off(h, groups, form, bottom, norm);
    if (decays) flush_subnormals(false);
    UNROLLED_FOR (int i = 0; i < groups; i++) {
        const mask unconverged = end_iteration(h[i], form, norm[i], up[i]);
        if (has_vectors(form)) end_vectors(h[i], form, LONG_SIDE, &ahead);
        if (has_vectors(form)) end_vectors(h[i], form, SHORT_SIDE, &ahead);
        store_results(job, form, each[i], h[i], m[i], info_of(m[i], unconverged));
    }
}
