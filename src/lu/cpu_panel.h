/* LU of a real column-major panel, with its rows in the lanes. */
#pragma once
#include "kernel/host_product.h"

INLINE bits_vector larger_bits(bits_vector a, bits_vector b) {
    const bits_vector first = a > b;
    return (a & first) | (b & ~first);
}

#define PARTNER(i, s) (((i) ^ (s)) % LANES)
INLINE number_bits largest_lane(bits_vector v) {
    v = larger_bits(v, SHUFFLE(v, v, EACH_LANE(PARTNER, 8)));
    v = larger_bits(v, SHUFFLE(v, v, EACH_LANE(PARTNER, 4)));
    v = larger_bits(v, SHUFFLE(v, v, EACH_LANE(PARTNER, 2)));
    return larger_bits(v, SHUFFLE(v, v, EACH_LANE(PARTNER, 1)))[0];
}

/* The first row of the largest magnitude. Comparing bits puts NaN above Inf, so that it reaches a pivot. */
INLINE int largest_row(const scalar *column, int rows) {
    bits_vector row = {EACH_LANE(LANE_NUMBER, 0)}, largest = {0}, where = row;
    for (int i = 0; i < rows; i += LANES, row += LANES) {
        const bits_vector size = (bits_vector)load_first((const number *)(column + i), LANES) & ALL_BUT_SIGN;
        where = larger_bits(where, row & (size > largest));
        largest = larger_bits(largest, size);
    }
    return (int)(rows - largest_lane((rows - where) & (largest == largest_lane(largest))));
}

/* Crout's order. Row k moves to `top` and leaves zeros, and more zeros fill the last vector, so that every
   step works on whole columns. */
static void factor_panel(view p, int rows, int columns, int *pivots) {
    const int padded = pad_with_zeros(p, rows, columns);
    scalar top[PANEL_COLUMNS][PANEL_COLUMNS] = {0};
    for (int k = 0; k < columns; k++) {
        scalar *column = at(p, 0, k), row[PANEL_COLUMNS];
        subtract_columns(column, p, make_view(&top[0][k], PANEL_COLUMNS, 1), padded, k);
        const int largest = largest_row(column, padded);
        pivots[k] = largest > k && largest < rows ? largest : k;
        const scalar pivot = column[pivots[k]];
        if (!is_zero(pivot)) scale_run(column, padded, 1 / real_part(pivot));
        for (int j = 0; j < columns; j++) {
            top[k][j] = *at(p, pivots[k], j);
            *at(p, pivots[k], j) = *at(p, k, j);
            *at(p, k, j) = scalar_of(0);
        }
        /* u[k][k+1:] -= l[k][:k] u[:k][k+1:] */
        memcpy(row, top[k], sizeof row);
        subtract_columns(row, make_view(top[0], 1, PANEL_COLUMNS), make_view(top[k], 1, 1), PANEL_COLUMNS, k);
        for (int j = 0; j < PANEL_COLUMNS; j++) top[k][j] = choose(j > k, row[j], top[k][j]);
        top[k][k] = pivot;
    }
    for (int k = 0; k < columns; k++)
        for (int j = 0; j < columns; j++) *at(p, k, j) = top[k][j];
}
