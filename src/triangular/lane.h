/* Triangular solves in the lane regime. */
#pragma once
#include "kernel/lane_product.h"

/* X = T⁻¹ X for lower triangular T, whose diagonal is 1 or else by[0], by[step], ... */
INLINE void solve_lower(view t, bool unit, const divisor *by, int step, view x, int n, int columns) {
    SIZED_FOR (int top = 0; top < n; top += BLOCK_ROWS) {
        const int rows = MIN(BLOCK_ROWS, n - top);
        subtract_product(from(x, top, 0), from(t, top, 0), x, rows, columns, top);
        SIZED_FOR (int j = 0; j < columns; j++) {
            scalar known[BLOCK_ROWS];
            UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++) {
                if (i == rows) break;
                scalar sum = *at(x, top + i, j);
                UNROLLED_FOR (int k = 0; k < i; k++)
                    sum = minus_product(sum, *at(t, top + i, top + k), known[k]);
                *at(x, top + i, j) = known[i] = unit ? sum : divided(sum, by[(top + i) * step]);
            }
        }
    }
}

INLINE void solve_upper(view t, bool unit, const divisor *by, view x, int n, int columns) {
    solve_lower(reversed(t, n), unit, by + n - 1, -1, rows_reversed(x, n), n, columns);
}
