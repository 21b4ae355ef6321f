/* C -= A B in the lane regime. */
#pragma once
#include "kernel/lanes.h"

INLINE void subtract_block(view c, view a, view b, int rows, int columns, int depth) {
    scalar sum[BLOCK_ROWS][BLOCK_COLUMNS];
    UNROLLED_FOR (int i = 0; i < rows; i++)
        UNROLLED_FOR (int j = 0; j < columns; j++) sum[i][j] = *at(c, i, j);
    SIZED_FOR (int k = 0; k < depth; k++)
        UNROLLED_FOR (int i = 0; i < rows; i++)
            UNROLLED_FOR (int j = 0; j < columns; j++)
                sum[i][j] = minus_product(sum[i][j], *at(a, i, k), *at(b, k, j));
    UNROLLED_FOR (int i = 0; i < rows; i++)
        UNROLLED_FOR (int j = 0; j < columns; j++) *at(c, i, j) = sum[i][j];
}

INLINE void subtract_rows(view c, view a, view b, int rows, int columns, int depth) {
    const int whole = columns - columns % BLOCK_COLUMNS;
    SIZED_FOR (int j = 0; j < whole; j += BLOCK_COLUMNS)
        subtract_block(from(c, 0, j), a, from(b, 0, j), rows, BLOCK_COLUMNS, depth);
    SIZED_FOR (int j = whole; j < columns; j++)
        subtract_block(from(c, 0, j), a, from(b, 0, j), rows, 1, depth);
}

/* Each element takes its products in order of depth, so blocking does not change its bits. */
INLINE void subtract_product(view c, view a, view b, int rows, int columns, int depth) {
    if (depth == 0) return;
    const int whole = rows - rows % BLOCK_ROWS;
    SIZED_FOR (int i = 0; i < whole; i += BLOCK_ROWS)
        subtract_rows(from(c, i, 0), from(a, i, 0), b, BLOCK_ROWS, columns, depth);
    SIZED_FOR (int i = whole; i < rows; i++)
        subtract_rows(from(c, i, 0), from(a, i, 0), b, 1, columns, depth);
}
