/* A block looks over one matrix, to settle its `info`. Shared memory has two scalars for each thread. */
#pragma once
#include "blocked/picked.h"
#include "kernel/block_walk.h"
#include "kernel/team.h"

INLINE bool has_non_finite(view a, i64 rows, i64 columns, int regions) {
    enum { AT_ONCE = 8 };
    const bool turned = lies_by_columns(a);
    real probe = 0;
    ROLLED_FOR (walk w = start_walk(turned ? columns : rows, turned ? rows : columns); walking(w);) {
        scalar entries[AT_ONCE];
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++, w = advanced(w)) {
            const i64 i = turned ? w.column : w.row, j = turned ? w.row : w.column;
            entries[e] = walking(w) && (region_of(i, j) & regions) ? as_read(*at(a, i, j), i, j, regions)
                                                                   : scalar_of(0);
        }
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++) probe = probed(probe, entries[e]);
    }
    return barrier_any(saw_non_finite(probe));
}

INLINE view diagonal_of(view a) {
    return make_view(a.data, a.row_step + a.column_step, a.row_step + a.column_step);
}

/* 1 + the least of the threads' `own`, or 0 if all are MOST_ROWS. */
INLINE int first_of_block(int own) {
    int *firsts = (int *)shared_memory();
    own = smallest_word(own, WARP);
    if (thread_index() % WARP == 0) firsts[thread_index() / WARP] = own;
    barrier();
    UNROLLED_FOR (int warp = 0; warp < THREADS / WARP; warp++) own = MIN(own, firsts[warp]);
    barrier();
    return own == MOST_ROWS ? 0 : own + 1;
}

/* NOT_FINITE, or 1 + the index of the diagonal's first zero, or 0. */
INLINE int diagonal_info(view a, int n) {
    if (has_non_finite(diagonal_of(a), n, 1, WHOLE)) return NOT_FINITE;
    int first = MOST_ROWS;
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        if (is_zero(*at(a, k, k))) first = MIN(first, k);
    return first_of_block(first);
}

/* Of triangles that gave the solutions `x`. No product is skipped, so a NaN or an Inf off the diagonal has
   reached every solution, and one that is finite spares the search. */
INLINE int substitution_info(view t, int n, int regions, view x, i64 columns) {
    const bool suspect = columns == 0 || has_non_finite(x, n, 1, WHOLE);
    if (suspect && has_non_finite(t, n, n, regions)) return NOT_FINITE;
    return regions & DIAGONAL ? diagonal_info(t, n) : 0;
}

INLINE void fill_with_nan(view x, i64 rows, i64 columns) {
    ROLLED_FOR (walk w = start_walk(rows, columns); walking(w); w = advanced(w))
        *at(x, w.row, w.column) = scalar_nan();
}
