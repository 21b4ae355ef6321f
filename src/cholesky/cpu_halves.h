/* Cholesky of one real column-major matrix, by halves. What is near the diagonal and above it is overwritten,
   and affects nothing. */
#pragma once
#include "cholesky/pivot.h"
#include "kernel/host_product.h"

void ROUTINE(syrk)(const char *uplo, const char *trans, const int *n, const int *k, const scalar *alpha,
                   const scalar *a, const int *lda, const scalar *beta, scalar *c, const int *ldc);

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

/* C -= A Aᵀ, for the first columns of C, from the diagonal down. */
static void subtract_outer_product(view c, view a, int rows, int columns, int depth) {
    if (is_worth_packing(rows, columns, depth)) {
        const int leading = (int)c.column_step;
        const scalar factors[] = {scalar_of(-1), scalar_of(1)};
        ROUTINE(syrk)("L", "N", &columns, &depth, factors, a.data, &leading, factors + 1, c.data, &leading);
        subtract_by_tiles(from(c, columns, 0), from(a, columns, 0), transposed(a), rows - columns, columns,
                          depth);
        return;
    }
    for (int top = 0, end; top < rows; top = end) { /* bands of rows that end with their diagonal block */
        end = MIN(top + TILE_VECTORS * LANES, rows);
        subtract_by_tiles(from(c, top, 0), from(a, top, 0), transposed(a), end - top, MIN(end, columns),
                          depth);
    }
}

/* The diagonal is NaN from the first pivot that is not positive. */
static void factor_by_halves(view l, int rows, int columns) {
    if (columns <= PANEL_COLUMNS) {
        factor_panel(l, rows, columns);
        return;
    }
    const int half = first_half(columns);
    factor_by_halves(l, rows, half);
    subtract_outer_product(from(l, half, half), from(l, half, 0), rows - half, columns - half, half);
    factor_by_halves(from(l, half, half), rows - half, columns - half);
}
