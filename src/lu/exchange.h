/* Row exchanges, followed for one row at a time so that threads need not take turns. */
#pragma once
#include "kernel/base.h"

INLINE int after_exchange(int row, int k, int pivot) { return row == k ? pivot : row == pivot ? k : row; }

/* The row that ends up as `row` when rows first + k and pivots[k] are exchanged for k = 0, 1, ..., count - 1.
   With `undoing`, the exchanges go in the opposite order. */
INLINE int origin_of(int row, const int *pivots, int first, int count, bool undoing) {
    FOR_BY_4 (int turn = 0; turn < count; turn++) {
        const int k = undoing ? turn : count - 1 - turn;
        row = after_exchange(row, first + k, pivots[k]);
    }
    return row;
}

/* A caller's pivot, which may be any number, counted from 0. */
INLINE int from_base(int pivot, int base) { return MAX(pivot, -1) - base; }

INLINE bool is_row(int pivot, int rows) { return pivot >= 0 && pivot < rows; }
