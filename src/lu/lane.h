/* The LU family with a matrix in each lane: a GPU thread or a SIMD lane. Lanes never branch apart; where they
   choose different pivots, they select. */
#pragma once
#include "kernel/lane_exchange.h"
#include "kernel/prefetch.h"
#include "lu/determinant.h"
#include "triangular/lane.h"

/* Registers on a GPU, and scratch on a CPU. */
typedef struct {
    view a, x;
    integer *pivots;
    divisor *by; /* for each diagonal entry */
} holding;

/* The first largest of a[k:, k]. */
INLINE integer find_pivot(view a, int k, int rows, prefetcher *ahead) {
    prefetch_element(ahead, *at(a, k, k));
    real largest = magnitude(*at(a, k, k));
    integer pivot = integer_of(k);
    SIZED_FOR (int i = k + 1; i < rows; i++) {
        prefetch_element(ahead, *at(a, i, k));
        const real size = magnitude(*at(a, i, k));
        pivot = select_integer(size > largest, integer_of(i), pivot);
        largest = select_real(size > largest, size, largest);
    }
    return pivot;
}

/* a[k+1:, k] /= a[k, k];  a[k+1:, k+1:end] -= a[k+1:, k] a[k, k+1:end] */
INLINE void eliminate(view a, divisor by, int k, int rows, int end, prefetcher *ahead) {
    SIZED_FOR (int i = k + 1; i < rows; i++) {
        prefetch_element(ahead, *at(a, i, k));
        const scalar multiplier = *at(a, i, k) = divided(*at(a, i, k), by);
        UNROLLED_FOR (int j = 1; j < BLOCK_ROWS; j++)
            if (k + j < end) *at(a, i, k + j) = minus_product(*at(a, i, k + j), multiplier, *at(a, k, k + j));
    }
}

/* P A = L U, a panel of BLOCK_ROWS columns at a time. Crout's order stores least, but reads all of L again
   and so has to exchange `whole_rows`. Otherwise it is right-looking, and leaves each
   finished panel alone. */
INLINE void factor(holding h, int rows, int columns, bool whole_rows, prefetcher ahead) {
    const view a = h.a;
    SIZED_FOR (int first = 0; first < MIN(rows, columns); first += BLOCK_ROWS) {
        const int end = MIN(first + BLOCK_ROWS, MIN(rows, columns)), width = end - first;
        const int left = whole_rows ? 0 : first;
        subtract_product(from(a, first, first), from(a, first, 0), from(a, 0, first), rows - first, width,
                         first - left);
        SIZED_FOR (int k = first; k < end; k++) {
            h.pivots[k] = find_pivot(a, k, rows, &ahead);
            exchange_rows(from(a, 0, left), k, h.pivots[k], k + 1, rows, columns - left);
            h.by[k] = divisor_of(*at(a, k, k));
            eliminate(a, h.by[k], k, rows, end, &ahead);
        }
        subtract_product(from(a, first, end), from(a, first, 0), from(a, 0, end), width, columns - end,
                         first - left);
        solve_lower(from(a, first, first), true, h.by, 0, from(a, first, end), width, columns - end);
        if (!whole_rows)
            subtract_product(from(a, end, end), from(a, end, first), from(a, first, end), rows - end,
                             columns - end, width);
    }
}

/* X = L⁻¹ P X after a right-looking factorisation: each panel's exchanges come just before its columns. */
INLINE void repeat_elimination(holding h, int n, int columns) {
    SIZED_FOR (int first = 0; first < n; first += BLOCK_ROWS) {
        const int end = MIN(first + BLOCK_ROWS, n);
        SIZED_FOR (int k = first; k < end; k++) exchange_rows(h.x, k, h.pivots[k], k + 1, n, columns);
        solve_lower(from(h.a, first, first), true, h.by, 0, from(h.x, first, 0), end - first, columns);
        subtract_product(from(h.x, end, 0), from(h.a, end, first), from(h.x, first, 0), n - end, columns,
                         end - first);
    }
}

/* Aᵀ Xᵀ = I, which makes X A - I small as LAPACK does: Xᵀ = Pᵀ L⁻ᵀ U⁻ᵀ, where U⁻ᵀ is lower triangular. */
INLINE void invert(holding h, int n) {
    const view t = transposed(h.a), y = transposed(h.x);
    set_identity(h.x, n);
    SIZED_FOR (int j = 0; j < n; j += BLOCK_ROWS) {
        const int width = MIN(BLOCK_ROWS, n - j);
        solve_lower(from(t, j, j), false, h.by + j, 1, from(y, j, j), n - j, width);
        /* Dividing gave the block's own zeros a sign, which must not depend on the blocking. */
        SIZED_FOR (int c = 1; c < width; c++)
            SIZED_FOR (int i = 0; i < c; i++) *at(y, j + i, j + c) = scalar_of(0);
    }
    solve_upper(t, true, h.by, y, n, n);
    SIZED_FOR (int k = n - 2; k >= 0; k--) exchange_rows(y, k, h.pivots[k], k + 1, n, n);
}

INLINE void substitute(holding h, lu_form form, int columns) {
    const substitution s = form.steps;
    const int n = form.rows;
    if (s.conjugate) conjugate_all(h.x, n, columns);
    if (form.task == SOLVE) {
        repeat_elimination(h, n, columns);
    } else {
        if (s.swaps == SWAP_FIRST)
            SIZED_FOR (int k = 0; k < n; k++) exchange_rows(h.x, k, h.pivots[k], 0, n, columns);
        if (s.lower) solve_lower(h.a, s.lower == UNIT, h.by, 1, h.x, n, columns);
    }
    if (s.upper) solve_upper(h.a, s.upper == UNIT, h.by, h.x, n, columns);
    if (s.swaps == UNSWAP_LAST)
        SIZED_FOR (int k = n - 1; k >= 0; k--) exchange_rows(h.x, k, h.pivots[k], 0, n, columns);
    if (s.conjugate) conjugate_all(h.x, n, columns);
}

INLINE real probe_input(view a, lu_form form) {
    real probe = real_of(0);
    if (pivots_show_non_finite(form)) return probe;
    SIZED_FOR (int i = 0; i < form.rows; i++) {
        real row_probe = real_of(0); /* short chains, which a CPU overlaps */
        SIZED_FOR (int j = 0; j < form.columns; j++)
            if (form.task != SUBSTITUTE || reads(form.steps, i, j))
                row_probe = probed(row_probe, *at(a, i, j));
        probe += row_probe;
    }
    return probe;
}

INLINE integer info_of(holding h, lu_form form, mask non_finite) {
    integer info = integer_of(0);
    if (form.task != SUBSTITUTE || divides(form.steps))
        SIZED_FOR (int k = step_count(form) - 1; k >= 0; k--)
            info = select_integer(is_zero(*at(h.a, k, k)), integer_of(k + 1), info);
    if (is_given_pivots(form))
        SIZED_FOR (int k = 0; k < form.rows; k++)
            info =
                select_integer((h.pivots[k] < 0) | (h.pivots[k] >= form.rows), integer_of(BAD_PIVOTS), info);
    return select_integer(non_finite, integer_of(NOT_FINITE), info);
}

INLINE void load_pivots(const lu_job *job, lu_form form, group g, holding h) {
    load_integers(g, &job->pivots, form.pivots_layout, h.pivots, form.rows);
    SIZED_FOR (int k = 0; k < form.rows; k++)
        h.pivots[k] = select_integer(h.pivots[k] < 0, integer_of(-1), h.pivots[k]) - job->pivot_base;
}

INLINE void store_factors(const lu_job *job, lu_form form, group g, holding h, mask non_finite) {
    spoil(h.a, form.rows, form.columns, non_finite);
    SIZED_FOR (int k = 0; k < step_count(form); k++)
        h.pivots[k] = select_integer(non_finite, integer_of(k), h.pivots[k]) + job->pivot_base;
    store_matrices(g, &job->result, form.result_layout, h.a, form.rows, form.columns, NO_PREFETCH);
    store_integers(g, &job->pivots, form.pivots_layout, h.pivots, step_count(form));
}

INLINE void store_determinants(const lu_job *job, lu_form form, group g, holding h, mask non_finite) {
    product p = product_of(scalar_of(1));
    SIZED_FOR (int k = 0; k < form.rows; k++) p = times_pivot(p, *at(h.a, k, k), h.pivots[k] != k);
    const determinant d = determinant_of(p, form.task, non_finite);
    store_scalar(g, &job->result, d.value);
    if (form.task == LOG_DETERMINANT) store_real(g, &job->logarithm, d.logarithm);
}

INLINE void store_solutions(const lu_job *job, lu_form form, group g, holding h, mask failed) {
    ROLLED_FOR (i64 first = 0; first < job->right_hand_sides; first += form.chunk) {
        const int present = (int)MIN(form.chunk, job->right_hand_sides - first);
        const int width = working_width(form.chunk, present);
        load_columns(g, &job->b, form.b_layout, h.x, form.rows, width, first, present);
        substitute(h, form, width);
        spoil(h.x, form.rows, width, failed);
        store_columns(g, &job->result, form.result_layout, h.x, form.rows, width, first, present);
    }
}

INLINE void run_lanes(const lu_job *job, lu_form form, group g, holding h) {
    const int rows = form.rows, columns = form.columns;
    load_matrices(g, &job->a, form.a_layout, h.a, rows, columns, NO_PREFETCH);
    real probe = probe_input(h.a, form);
    if (is_given_pivots(form)) load_pivots(job, form, g, h);
    const i64 bytes = (i64)rows * columns * ELEMENT_BYTES;
    if (form.task == FACTOR || form.task == INVERT)
        factor(h, rows, columns, true, prefetcher_after(g, &job->a, &job->result, bytes));
    else if (form.task != SUBSTITUTE)
        factor(h, rows, columns, false, prefetcher_after(g, &job->a, &job->a, bytes));
    else if (divides(form.steps))
        SIZED_FOR (int k = 0; k < rows; k++) h.by[k] = divisor_of(*at(h.a, k, k));

    if (form.task != SUBSTITUTE)
        SIZED_FOR (int k = 0; k < step_count(form); k++) probe = probed(probe, *at(h.a, k, k));
    const mask non_finite = saw_non_finite(probe);
    const integer info = info_of(h, form, non_finite);
    if (job->info.data) store_integer(g, &job->info, info);
    if (form.task == FACTOR) store_factors(job, form, g, h, non_finite);
    if (is_determinant(form)) store_determinants(job, form, g, h, non_finite);
    if (has_right_hand_sides(form)) store_solutions(job, form, g, h, info != 0);
    if (form.task == INVERT) {
        invert(h, rows);
        spoil(h.x, rows, rows, info != 0);
        store_matrices(g, &job->result, form.result_layout, h.x, rows, rows, NO_PREFETCH);
    }
}
