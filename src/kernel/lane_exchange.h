/* Row exchanges in the lane regime, where each lane names its own row. */
#pragma once
#include "kernel/view.h"

/* Exchanges row i with `top`, a row in registers, in the lanes that name it. */
INLINE void exchange_with(scalar *top, view a, int i, integer pivot, int columns) {
    const mask chosen = pivot == i;
    UNROLLED_FOR (int j = 0; j < columns; j++) {
        const scalar other = *at(a, i, j);
        *at(a, i, j) = choose(chosen, top[j], other);
        top[j] = choose(chosen, other, top[j]);
    }
}

/* Exchanges row k with each lane's `pivot`, in [first, rows), by selecting in all of those. */
INLINE void exchange_among_all(view a, int k, integer pivot, int first, int rows, int columns) {
    SIZED_FOR (int j = 0; j < columns; j++) {
        scalar top = *at(a, k, j);
        SIZED_FOR (int i = first; i < rows; i++) exchange_with(&top, from(a, 0, j), i, pivot, 1);
        *at(a, k, j) = top;
    }
}

#if defined(SIMD_LANES) && !defined(FIXED_SIZES)
enum { WINDOW = 64, FEW_ROWS = LANES * 3 / 4, COLUMNS_AT_ONCE = VECTOR_REGISTERS / 2 / PARTS };

/* A bit for each row from `first` that some lane names. */
INLINE unsigned long long named_rows(integer pivot, int first) {
    unsigned long long named = 0;
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++) {
        const unsigned long long place = (unsigned long long)pivot[lane] - first;
        named |= (unsigned long long)(place < WINDOW) << place % WINDOW;
    }
    return named;
}

INLINE void exchange_named(view a, int k, integer pivot, int first, unsigned long long named, int columns) {
    scalar top[COLUMNS_AT_ONCE];
    UNROLLED_FOR (int j = 0; j < columns; j++) top[j] = *at(a, k, j);
    for (; named; named &= named - 1) exchange_with(top, a, first + __builtin_ctzll(named), pivot, columns);
    UNROLLED_FOR (int j = 0; j < columns; j++) *at(a, k, j) = top[j];
}

/* Rows are in memory here, and each that is visited costs stores, so it pays to visit only the named ones. */
INLINE void exchange_rows(view a, int k, integer pivot, int first, int rows, int columns) {
    if (columns == 1 && rows - first <= 2 * LANES) {
        exchange_among_all(a, k, pivot, first, rows, 1);
        return;
    }
    for (; first < rows; first += WINDOW) {
        /* Most of a few rows are named anyway, and a loop over them all does not mispredict. */
        unsigned long long named = rows - first <= FEW_ROWS ? ~0ULL : named_rows(pivot, first);
        if (rows - first < WINDOW) named &= (1ULL << (rows - first)) - 1; /* given pivots may name anything */
        int j = 0;
        for (; j + COLUMNS_AT_ONCE <= columns; j += COLUMNS_AT_ONCE)
            exchange_named(from(a, 0, j), k, pivot, first, named, COLUMNS_AT_ONCE);
        UNROLLED_FOR (int width = COLUMNS_AT_ONCE / 2; width > 0; width /= 2) {
            if (j + width > columns) continue;
            exchange_named(from(a, 0, j), k, pivot, first, named, width);
            j += width;
        }
    }
}
#else
#define exchange_rows exchange_among_all
#endif
