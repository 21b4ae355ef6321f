/* A team's right-hand sides, which go straight between global memory and registers, against the triangles in
   t.result. */
#pragma once
#include "lu/exchange.h"
#include "lu/team.h"
#include "lu/team_pivot.h"
#include "triangular/lane.h"
#include "triangular/team.h"

INLINE scalar triangle_entry(view t, bool upper, int row, int column) {
    return (void)upper, *at(t, row, column);
}

/* The row of A that is row `row` of the factors. */
INLINE int original_row(team t, int row, bool failed) {
    if (failed || !SWAPS) return row;
    return TASK == SOLVE ? tagged_row(t.tags[row]) : origin_of(row, t.pivots, 0, ROWS, false);
}

INLINE scalar load_entry(view b, int row, int origin, i64 column) {
    return conjugated_if(CONJUGATE, *at(b, SWAPS == SWAP_FIRST ? origin : row, column));
}

INLINE void store_entry(view x, int row, int origin, i64 column, scalar value, bool failed) {
    *at(x, SWAPS == UNSWAP_LAST ? origin : row, column) =
        choose(failed, scalar_nan(), conjugated_if(CONJUGATE, value));
}

/* Lanes share the rows, and warps take CHUNK columns in turn. */
INLINE void solve_few(team t, view b, view x, i64 count, bool failed) {
    int origin[HELD_ROWS];
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) origin[i] = original_row(t, nearest_row(i), failed);
    ROLLED_FOR (i64 first = t.warp * CHUNK; first < count; first += WARPS * CHUNK) {
        scalar held[CHUNK][HELD_ROWS];
        UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
            UNROLLED_FOR (int c = 0; c < CHUNK; c++)
                held[c][i] = t.present && first + c < count
                                 ? load_entry(b, nearest_row(i), origin[i], first + c)
                                 : scalar_of(0);
        if (LOWER) solve_triangle(t.result, false, LOWER == UNIT, held);
        if (UPPER) solve_triangle(t.result, true, UPPER == UNIT, held);
        UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
            UNROLLED_FOR (int c = 0; c < CHUNK; c++)
                if (t.present && holds_row(i) && first + c < count)
                    store_entry(x, held_row(i), origin[i], first + c, held[c][i], failed);
    }
}

/* Each thread takes whole columns, as in the lane regime, which needs no shuffles and gives the same bits. */
INLINE void solve_many(team t, view b, view x, i64 count, bool failed) {
    int *origin = t.tags; /* each entry is replaced by the thread that reads it */
    ROLLED_FOR (int i = team_thread(t); i < ROWS; i += LANES * WARPS) {
        origin[i] = original_row(t, i, failed);
        t.by[i] = divisor_of(*at(t.result, i, i));
    }
    ROLLED_FOR (i64 first = 0; first < count; first += LANES * WARPS) {
        barrier(); /* in the loop, it also stops the compiler from keeping the triangles in registers */
        const i64 j = first + team_thread(t);
        if (!t.present || j >= count) continue;
        scalar held[ROWS];
        const view own = make_view(held, 1, 0);
        UNROLLED_FOR (int i = 0; i < ROWS; i++) held[i] = load_entry(b, i, origin[i], j);
        if (LOWER) solve_lower(t.result, LOWER == UNIT, t.by, 1, own, ROWS, 1);
        if (UPPER) solve_upper(t.result, UPPER == UNIT, t.by, own, ROWS, 1);
        UNROLLED_FOR (int i = 0; i < ROWS; i++) store_entry(x, i, origin[i], j, held[i], failed);
    }
}

INLINE void solve_all(team t, bool failed) {
    const i64 index = t.present ? t.index : 0;
    const view b = view_of(&t.job->batch, &t.job->b, index),
               x = view_of(&t.job->batch, &t.job->result, index);
    if (MANY_COLUMNS)
        solve_many(t, b, x, t.job->right_hand_sides, failed);
    else
        solve_few(t, b, x, t.job->right_hand_sides, failed);
}
