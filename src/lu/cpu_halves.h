/* LU and the inverse of one real matrix, by halves. Matrices are row-major, so that rows are exchanged and
   solved for in whole vectors. */
#pragma once
#include "kernel/host_copy.h"
#include "lu/cpu_panel.h"

typedef struct {
    view a, panel; /* column-major room for one */
    int rows, columns;
    int *pivots; /* 0-based */
} elimination;

/* C -= A B */
INLINE void subtract_row_major(view c, view a, view b, int rows, int columns, int depth) {
    subtract_by_tiles(transposed(c), transposed(b), transposed(a), columns, rows, depth);
}

INLINE void swap_rows(view a, int first, int second, int columns) {
    if (first == second) return;
    scalar *restrict x = at(a, first, 0), *restrict y = at(a, second, 0);
    for (int j = 0; j < columns; j++) {
        const scalar kept = x[j];
        x[j] = y[j];
        y[j] = kept;
    }
}

/* B = L⁻¹ B, for lower triangular L with any steps. */
static void solve_by_halves(view l, bool unit, view b, int n, int columns) {
    if (n <= PANEL_COLUMNS) {
        for (int i = 0; i < n; i++) {
            subtract_columns(at(b, i, 0), transposed(b), transposed(from(l, i, 0)), columns, i);
            if (!unit) scale_run(at(b, i, 0), columns, 1 / real_part(*at(l, i, i)));
        }
        return;
    }
    const int half = first_half(n);
    solve_by_halves(l, unit, b, half, columns);
    subtract_row_major(from(b, half, 0), from(l, half, 0), b, n - half, columns, half);
    solve_by_halves(from(l, half, half), unit, from(b, half, 0), n - half, columns);
}

static void factor_through_panel(const elimination *e, int first, int columns) {
    const view a = from(e->a, first, first);
    const int rows = e->rows - first;
    copy_in(e->panel, a, rows, columns);
    factor_panel(e->panel, rows, columns, e->pivots + first);
    for (int k = first; k < first + columns; k++) {
        e->pivots[k] += first;
        swap_rows(e->a, k, e->pivots[k], e->columns);
    }
    copy_out(a, e->panel, rows, columns);
}

/* Factors `columns` columns, from the diagonal entry `first` down. */
static void factor_by_halves(const elimination *e, int first, int columns) {
    const int rows = e->rows - first;
    if (columns <= MIN(rows, PANEL_COLUMNS)) {
        factor_through_panel(e, first, columns);
        return;
    }
    const view a = from(e->a, first, first);
    const int half = columns > rows ? rows : first_half(columns), rest = columns - half;
    factor_by_halves(e, first, half);
    /* U12 = L11⁻¹ A12 */
    solve_by_halves(a, true, from(a, 0, half), half, rest);
    if (half == rows) return;
    /* A22 -= L21 U12 */
    subtract_row_major(from(a, half, half), from(a, half, 0), from(a, 0, half), rows - half, rest, half);
    factor_by_halves(e, first + half, rest);
}

/* Y = Pᵀ L⁻ᵀ U⁻ᵀ, the inverse's transpose. Solving Aᵀ Y = I keeps X A - I small, as getri does. */
static void invert_by_halves(view lu, const int *pivots, view y, int n) {
    enum { BAND = 64 }; /* of columns, whose zeros above the diagonal are skipped */
    set_to_identity(transposed(y), n, 0, n);
    for (int j = 0; j < n; j += BAND)
        solve_by_halves(transposed(from(lu, j, j)), false, from(y, j, j), n - j, MIN(BAND, n - j));
    solve_by_halves(reversed(transposed(lu), n), true, rows_reversed(y, n), n, n);
    for (int k = n - 1; k >= 0; k--) swap_rows(y, k, pivots[k], n);
}
