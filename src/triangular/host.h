/* Triangular solves by OpenBLAS, on copies in scratch. */
#pragma once
#include <stdlib.h>

#include "device/openblas.h"
#include "kernel/view.h"

void ROUTINE(trsv)(const char *uplo, const char *trans, const char *diag, const int *n, const scalar *a,
                   const int *lda, scalar *x, const int *incx);
void ROUTINE(trsm)(const char *side, const char *uplo, const char *trans, const char *diag, const int *m,
                   const int *n, const scalar *alpha, const scalar *a, const int *lda, scalar *b,
                   const int *ldb);

/* OpenBLAS's own routines multiply by a pivot's reciprocal, or skip the step, where that is out of range. */
static bool has_extreme_pivot(view a, int steps) {
    for (int k = 0; k < steps; k++)
        if (!is_zero(*at(a, k, k)) && abs(exponent_of(magnitude(*at(a, k, k)))) >= EXPONENT_BIAS - 1)
            return true;
    return false;
}

/* X = T⁻¹ X for lower triangular T, whatever the size of its pivots. */
static void solve_carefully(view t, view x, int n, int columns) {
    for (int j = 0; j < columns; j++)
        for (int k = 0; k < n; k++) {
            const scalar known = *at(x, k, j) = divided(*at(x, k, j), divisor_of(*at(t, k, k)));
            for (int i = k + 1; i < n; i++) *at(x, i, j) = minus_product(*at(x, i, j), *at(t, i, k), known);
        }
}

/* X = T⁻¹ X. X is column-major, and T has its steps or their transpose. */
static void solve_triangle(view t, bool upper, bool unit, view x, int n, int columns) {
    const bool by_rows = t.row_step != 1;
    const char *uplo = upper != by_rows ? "U" : "L", *trans = by_rows ? "T" : "N", *diag = unit ? "U" : "N";
    const int leading = (int)x.column_step;
    const scalar one = scalar_of(1);
    if (!unit && has_extreme_pivot(t, n))
        solve_carefully(upper ? reversed(t, n) : t, upper ? rows_reversed(x, n) : x, n, columns);
    else if (columns == 1)
        ROUTINE(trsv)(uplo, trans, diag, &n, t.data, &leading, x.data, &columns);
    else
        ROUTINE(trsm)("L", uplo, trans, diag, &n, &columns, &one, t.data, &leading, x.data, &leading);
}
