/* Cholesky of one real column-major matrix, by halves. What is near the diagonal and above it is overwritten,
   and affects nothing. */
#pragma once
#include "cholesky/pivot.h"
#include "kernel/host_product.h"

/* Left-looking. Columns start at the panel's top, which keeps their vectors aligned. */
static void factor_panel(view l, int rows, int columns) {
    real roots[PANEL_COLUMNS]; /* a vector's load would wait for a store of one of its numbers */
    for (int j = 0; j < columns; j++) {
        subtract_columns(at(l, 0, j), l, transposed(from(l, j, 0)), rows, j);
        const pivot_root pivot = root_of(real_part(*at(l, j, j)));
        scale_run(at(l, 0, j), rows, pivot.inverse);
        roots[j] = pivot.root;
    }
    for (int j = 0; j < columns; j++) *at(l, j, j) = from_real(roots[j]);
}

/* The diagonal is NaN from the first pivot that is not positive. */
static void factor_by_halves(view l, int rows, int columns) {
    if (columns <= PANEL_COLUMNS) {
        factor_panel(l, rows, columns);
        return;
    }
    const int half = first_half(columns);
    factor_by_halves(l, rows, half);
    /* A22 -= L21 L21ᵀ, in bands of rows that end with their diagonal block */
    for (int top = half, end; top < rows; top = end) {
        end = MIN(top + TILE_VECTORS * LANES, rows);
        subtract_by_tiles(from(l, top, half), from(l, top, 0), transposed(from(l, half, 0)), end - top,
                          MIN(end, columns) - half, half);
    }
    factor_by_halves(from(l, half, half), rows - half, columns - half);
}
