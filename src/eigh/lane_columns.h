/* Rotating and sorting the columns of a matrix in each lane. */
#pragma once
#include "kernel/view.h"

/* (x, y) = (c x - s y, s x + c y), for the real parts of columns k and k + 1. */
INLINE void rotate_neighbours(view z, int n, int k, real cosine, real sine) {
    SIZED_FOR (int i = 0; i < n; i++) {
        real *left = (real *)at(z, i, k), *right = (real *)at(z, i, k + 1);
        const real x = *left, y = *right;
        *left = multiply_subtract(y, sine, x * cosine);
        *right = multiply_add(x, sine, y * cosine);
    }
}

/* Step k of a selection sort, which moves each vector once. Gives the place that d[k] is exchanged with. */
INLINE integer select_next(real *d, int k, int n, bool descending) {
    const real displaced = d[k];
    real next = displaced;
    integer place = integer_of(k);
    SIZED_FOR (int i = k + 1; i < n; i++) {
        const mask precedes = descending ? d[i] > next : d[i] < next;
        place = select_integer(precedes, integer_of(i), place);
        next = select_real(precedes, d[i], next);
    }
    d[k] = next;
    SIZED_FOR (int i = k + 1; i < n; i++) d[i] = select_real(place == i, displaced, d[i]);
    return place;
}
