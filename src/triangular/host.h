/* Triangular solves of one matrix on the CPU. OpenBLAS takes all but a few right-hand sides. */
#pragma once
#include <stdlib.h>

#include "device/openblas.h"
#include "triangular/host_vector.h"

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

/* Whether none is zero, a NaN or an Inf. */
INLINE bool has_sound_pivots(view t, int n) {
    real probe = 0;
    for (int k = 0; k < n; k++) probe = is_zero(*at(t, k, k)) ? 1 : probed(probe, *at(t, k, k));
    return !saw_non_finite(probe);
}

INLINE bool has_non_finite(view x, int rows, int columns) {
    bits_vector trace = {0};
    for (int j = 0; j < columns; j++) trace |= trace_run(at(x, 0, j), rows);
    return shows_non_finite(trace);
}

/* X = T⁻¹ X for column-major X. Unless the columns are few, T has X's steps or their transpose. */
static void solve_triangle(view t, bool upper, bool unit, view x, int n, int columns) {
    if (columns <= FEW_COLUMNS || (!unit && has_extreme_pivot(t, n))) {
        for (int j = 0; j < columns; j++) solve_vector(t, upper, unit, at(x, 0, j), n);
        return;
    }
    const bool by_rows = t.row_step != 1;
    const char *uplo = upper != by_rows ? "U" : "L", *trans = by_rows ? "T" : "N", *diag = unit ? "U" : "N";
    const int leading = (int)x.column_step;
    const scalar one = scalar_of(1);
    ROUTINE(trsm)("L", uplo, trans, diag, &n, &columns, &one, t.data, &leading, x.data, &leading);
}
