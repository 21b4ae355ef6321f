/* The factorisation itself, with a matrix in each lane. */
#pragma once
#include "cholesky/pivot.h"
#include "kernel/lane_product.h"

/* Lᴴ. While a complex matrix is factored, that is kept above the diagonal. */
INLINE view adjoint_of(view a) { return IS_COMPLEX ? a : transposed(a); }

/* Finishes row i of a panel, whose diagonal block starts at `a`, up to column `width`. */
INLINE void finish_row(view a, const divisor *by, int i, int width, scalar *known, prefetcher *ahead) {
    UNROLLED_FOR (int j = 0; j < BLOCK_ROWS; j++) {
        if (j >= width) break;
        scalar sum = *at(a, i, j);
        UNROLLED_FOR (int k = 0; k < j; k++) sum = minus_product(sum, known[k], *at(adjoint_of(a), k, j));
        *at(a, i, j) = known[j] = scaled(sum, real_part(by[j].factor));
        if (IS_COMPLEX) *at(a, j, i) = conjugated(known[j]);
        prefetch_element(ahead, known[j]);
        if (IS_UNROLLED) prefetch_element(ahead, known[j]); /* which makes one for each element */
    }
}

/* A = L Lᴴ, left-looking, a panel of BLOCK_ROWS columns at a time. */
INLINE void factor(view a, divisor *by, int n, prefetcher *ahead) {
    SIZED_FOR (int first = 0; first < n; first += BLOCK_ROWS) {
        const int width = MIN(BLOCK_ROWS, n - first);
        const view panel = from(a, first, first);
        scalar known[BLOCK_ROWS];
        SIZED_FOR (int top = first; top < n; top += BLOCK_ROWS) {
            subtract_product(from(a, top, first), from(a, top, 0), from(adjoint_of(a), 0, first),
                             MIN(BLOCK_ROWS, n - top), width, first);
            if (!IS_UNROLLED) /* in step with the arithmetic */
                for (int k = 0; k < first; k += BLOCK_ROWS) prefetch_element(ahead, scalar_of(0));
        }
        UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++) {
            if (i >= width) break;
            finish_row(panel, by + first, i, i, known, ahead);
            scalar pivot = *at(panel, i, i);
            UNROLLED_FOR (int k = 0; k < i; k++) pivot = minus_product(pivot, known[k], conjugated(known[k]));
            const pivot_root r = root_of(real_part(pivot));
            const divisor inverse = {real_of(1), from_real(r.inverse)};
            *at(panel, i, i) = from_real(r.root);
            by[first + i] = inverse;
            prefetch_element(ahead, inverse.factor);
        }
        SIZED_FOR (int i = BLOCK_ROWS; i < n - first; i++)
            finish_row(panel, by + first, i, BLOCK_ROWS, known, ahead);
    }
}
