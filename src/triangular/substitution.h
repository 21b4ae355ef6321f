/* What stands between right-hand sides and their solution, once a matrix is in triangular factors. */
#pragma once
#include "kernel/base.h"

enum { NO_TRIANGLE, UNIT, NON_UNIT };
enum { NO_SWAPS, SWAP_FIRST, UNSWAP_LAST };

/* In order: apply the pivots, solve with the lower triangle, solve with the upper, undo the pivots.
   A transpose is only a view of the matrix, and conj(A) X = B is A conj(X) = conj(B). */
typedef struct {
    int lower, upper, swaps;
    bool conjugate;
} substitution;

INLINE substitution make_substitution(int lower, int upper, int swaps, bool conjugate) {
    const substitution result = {lower, upper, swaps, conjugate};
    return result;
}

/* P A = L U, so A X = B is X = U⁻¹ L⁻¹ P B. */
INLINE substitution with_factors(void) { return make_substitution(UNIT, NON_UNIT, SWAP_FIRST, false); }

INLINE bool divides(substitution s) { return s.lower == NON_UNIT || s.upper == NON_UNIT; }

INLINE bool reads(substitution s, i64 row, i64 column) {
    return row == column ? divides(s) : (row > column ? s.lower : s.upper) != NO_TRIANGLE;
}
