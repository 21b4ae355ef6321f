/* Making and applying reflectors with a matrix in each lane. Where matrices are in memory, a panel of
   reflectors is applied at once to a block of columns. */
#pragma once
#include "kernel/lanes.h"
#include "kernel/prefetch.h"
#include "qr/reflector.h"

INLINE real pooled_sum(real own) { return own; }
INLINE real pooled_largest(real own) { return own; }
INLINE bool pooled_any(mask own) { return any(own); }

/* Shorter matrices have no panels, so that their bits are the same from unrolled kernels. */
enum { PANEL = BLOCK_ROWS, LEAST_ROWS_FOR_PANELS = 9 };

/* Leaves beta at the top of the column and v below it, and gives tau. */
INLINE scalar make_reflector(view x, int rows, prefetcher *ahead) {
    prefetch_element(ahead, *at(x, 0, 0));
    if (rows == 1 && !IS_COMPLEX) return scalar_of(0);
    const reflector h = reflector_for(*at(x, 0, 0), from(x, rows > 1, 0), rows - 1);
    *at(x, 0, 0) = from_real(h.beta);
    SIZED_FOR (int i = 1; i < rows; i++) {
        prefetch_element(ahead, *at(x, i, 0));
        *at(x, i, 0) = multiplied(*at(x, i, 0), h.by.factor);
        if (PANEL == 1) prefetch_element(ahead, *at(x, i, 0)); /* which makes one for each element */
    }
    return h.tau;
}

/* `count` reflectors, stored below the diagonal of `v`. */
typedef struct {
    view v, gram;
    const scalar *tau;
    int rows, count;
    bool adjoint;
} panel;

/* C -= V weigh(Vᴴ C) */
INLINE void reflect_block(panel p, view c, int columns, prefetcher *ahead) {
    scalar w[PANEL][BLOCK_COLUMNS];
    UNROLLED_FOR (int r = 0; r < p.count; r++)
        UNROLLED_FOR (int j = 0; j < columns; j++) {
            w[r][j] = *at(c, r, j);
            UNROLLED_FOR (int i = r + 1; i < p.count; i++)
                w[r][j] = plus_inner(w[r][j], *at(p.v, i, r), *at(c, i, j));
        }
    SIZED_FOR (int i = p.count; i < p.rows; i++)
        UNROLLED_FOR (int r = 0; r < p.count; r++)
            UNROLLED_FOR (int j = 0; j < columns; j++)
                w[r][j] = plus_inner(w[r][j], *at(p.v, i, r), *at(c, i, j));
    UNROLLED_FOR (int j = 0; j < columns; j++)
        weigh(from(make_view(&w[0][0], BLOCK_COLUMNS, 1), 0, j), p.gram, p.tau, p.count, p.adjoint);

    UNROLLED_FOR (int i = 0; i < p.count; i++)
        UNROLLED_FOR (int j = 0; j < columns; j++) {
            scalar entry = added(*at(c, i, j), negated(w[i][j]));
            UNROLLED_FOR (int r = 0; r < i; r++) entry = minus_product(entry, *at(p.v, i, r), w[r][j]);
            *at(c, i, j) = entry;
        }
    SIZED_FOR (int i = p.count; i < p.rows; i++) {
        if (p.count > 1) prefetch_element(ahead, w[0][0]);
        scalar v[PANEL];
        UNROLLED_FOR (int r = 0; r < p.count; r++) v[r] = *at(p.v, i, r);
        UNROLLED_FOR (int j = 0; j < columns; j++) {
            scalar entry = *at(c, i, j);
            UNROLLED_FOR (int r = 0; r < p.count; r++) entry = minus_product(entry, v[r], w[r][j]);
            *at(c, i, j) = entry;
        }
    }
}

INLINE void find_gram(panel p) {
    UNROLLED_FOR (int r = 1; r < p.count; r++)
        UNROLLED_FOR (int s = 0; s < r; s++) {
            *at(p.gram, r, s) = *at(p.v, r, s);
            UNROLLED_FOR (int i = r + 1; i < p.count; i++)
                *at(p.gram, r, s) = plus_inner(*at(p.gram, r, s), *at(p.v, i, r), *at(p.v, i, s));
        }
    if (p.count == 1) return;
    SIZED_FOR (int i = p.count; i < p.rows; i++)
        UNROLLED_FOR (int r = 1; r < p.count; r++)
            UNROLLED_FOR (int s = 0; s < r; s++)
                *at(p.gram, r, s) = plus_inner(*at(p.gram, r, s), *at(p.v, i, r), *at(p.v, i, s));
}

/* Applies reflectors k to k + count - 1 of `v`, or their adjoints, to `columns` columns. */
INLINE void reflect(view v, const scalar *tau, int rows, int k, int count, bool adjoint, view c, int columns,
                    prefetcher *ahead) {
    scalar gram[PANEL * PANEL];
    const panel p = {from(v, k, k), make_view(gram, PANEL, 1), tau + k, rows - k, count, adjoint};
    find_gram(p);
    const int left = columns % BLOCK_COLUMNS;
    SIZED_FOR (int j = 0; j < columns - left; j += BLOCK_COLUMNS)
        reflect_block(p, from(c, k, j), BLOCK_COLUMNS, ahead);
    UNROLLED_FOR (int width = 1; width < BLOCK_COLUMNS; width++)
        if (left == width) reflect_block(p, from(c, k, columns - width), width, ahead);
}

/* The same on their own matrix's later columns, before `end`. */
INLINE void reflect_later(view a, const scalar *tau, int rows, int k, int count, bool adjoint, int end,
                          prefetcher *ahead) {
    if (k + count < end)
        reflect(a, tau, rows, k, count, adjoint, from(a, 0, k + count), end - k - count, ahead);
}

/* How many of the reflectors come in whole panels. */
INLINE int paneled(int rows, int steps) {
    return PANEL == 1 || rows < LEAST_ROWS_FOR_PANELS ? 0 : steps - steps % PANEL;
}

/* A = Q R, in geqrf's form. */
INLINE void factor(view a, scalar *tau, int rows, int columns, prefetcher *ahead) {
    const int steps = MIN(rows, columns), whole = paneled(rows, steps);
    SIZED_FOR (int k = 0; k < steps; k++) {
        const int end = k < whole ? ROUND_UP(k + 1, PANEL) : columns;
        tau[k] = make_reflector(from(a, k, k), rows - k, ahead);
        reflect_later(a, tau, rows, k, 1, true, end, ahead);
        if (k < whole && k + 1 == end) reflect_later(a, tau, rows, end - PANEL, PANEL, true, columns, ahead);
    }
}

/* Replaces `steps` reflectors by the first columns of their product, from the last backwards. */
INLINE void form_q(view a, const scalar *tau, int rows, int columns, int steps, prefetcher *ahead) {
    const int whole = paneled(rows, steps);
    SIZED_FOR (int i = 0; i < rows; i++)
        SIZED_FOR (int j = MIN(i + 1, steps); j < columns; j++) *at(a, i, j) = one_if(i == j);
    SIZED_FOR (int k = steps - 1; k >= 0; k--) {
        const int end = k < whole ? ROUND_UP(k + 1, PANEL) : columns;
        if (k < whole && k + 1 == end) reflect_later(a, tau, rows, end - PANEL, PANEL, false, columns, ahead);
        reflect_later(a, tau, rows, k, 1, false, end, ahead);
        *at(a, k, k) = added(scalar_of(1), negated(tau[k]));
        SIZED_FOR (int i = k + 1; i < rows; i++)
            *at(a, i, k) = minus_product(scalar_of(0), *at(a, i, k), tau[k]);
    }
}

/* C = H(0) H(1) ... C */
INLINE void apply_reflectors(view v, const scalar *tau, int rows, int steps, view c, int columns,
                             prefetcher *ahead) {
    const int whole = paneled(rows, steps);
    SIZED_FOR (int k = steps - 1; k >= whole; k--) reflect(v, tau, rows, k, 1, false, c, columns, ahead);
    SIZED_FOR (int k = whole - PANEL; k >= 0; k -= PANEL)
        reflect(v, tau, rows, k, PANEL, false, c, columns, ahead);
}
