/* A block multiplies a vector by two strips of a matrix of aligned columns in global memory. Unlike
   vector_product.h, it keeps its threads busy however narrow they are. Vectors are indexed as A is. */
#pragma once
#include "blocked/step_vectors.h"

enum { UNITS_AT_ONCE = 8 };

/* This lane's part of columnᴴ v. */
INLINE scalar column_dot(const scalar *column, range rows, const scalar *v, int lanes) {
    const int stride = lanes * IN_A_UNIT;
    scalar sums[2] = {0};
    ROLLED_FOR (int top = (rows.first / IN_A_SECTOR * 2 + (thread_index() & (lanes - 1))) * IN_A_UNIT;
                top < rows.end; top += UNITS_AT_ONCE * stride) {
        unit loaded[UNITS_AT_ONCE] = {0};
        UNROLLED_FOR (int e = 0; e < UNITS_AT_ONCE; e++)
            if (top + e * stride < rows.end) loaded[e] = unit_at(column + top + e * stride);
        UNROLLED_FOR (int e = 0; e < UNITS_AT_ONCE; e++) {
            const int i = top + e * stride;
            if (i >= rows.end) break;
            const unit factors = unit_at(v + i);
            UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++)
                if (is_within(rows, i + u))
                    sums[e % 2] = plus_inner(sums[e % 2], loaded[e].entries[u], factors.entries[u]);
        }
    }
    return added(sums[0], sums[1]);
}

/* As many lanes share a column as keep the block busy, and give each a full batch of loads. */
INLINE int lanes_of_a_column(int rows, int columns) {
    enum { FEWEST_LANES = 4, ROWS_OF_A_LANE = UNITS_AT_ONCE * IN_A_UNIT };
    int lanes = WARP;
    while (lanes > FEWEST_LANES && lanes * columns > THREADS && rows <= lanes * ROWS_OF_A_LANE) lanes /= 2;
    while (2 * lanes * MAX(columns, 1) <= THREADS && rows > lanes * ROWS_OF_A_LANE) lanes *= 2;
    return lanes;
}

/* Entry `c` of one range followed by the other. */
INLINE int index_among(range one, range other, int c) {
    return c < length_of(one) ? one.first + c : other.first + c - length_of(one);
}

/* p = Aᴴ v, for two ranges of columns. Ends with a barrier. */
INLINE void multiply_column_strips(view a, range rows, range one, range other, const scalar *v, scalar *p) {
    const int count = length_of(one) + length_of(other), lanes = lanes_of_a_column(length_of(rows), count);
    scalar *of_each_warp = unit_of_each_thread()->entries;
    ROLLED_FOR (int c = thread_index() / lanes; any_in_warp(c < count); c += THREADS / lanes) {
        const int j = index_among(one, other, c);
        const scalar sum = lanes_scalar_sum(
            c < count ? column_dot(at(a, 0, j), rows, v, lanes) : scalar_of(0), MIN(lanes, WARP));
        if (c < count && (thread_index() & (MIN(lanes, WARP) - 1)) == 0)
            *(lanes > WARP ? of_each_warp + thread_index() / WARP : p + j) = sum;
    }
    barrier();
    if (lanes <= WARP) return;
    if (thread_index() < count) {
        scalar sum = scalar_of(0);
        ROLLED_FOR (int w = 0; w < lanes / WARP; w++)
            sum = added(sum, of_each_warp[thread_index() * (lanes / WARP) + w]);
        p[index_among(one, other, thread_index())] = sum;
    }
    barrier();
}

/* Adds conj(A) v for the unit of rows at `top`, over every `stride`-th of the columns. */
INLINE unit plus_row_dots(unit sums, view a, int top, range columns, int stride, const scalar *v) {
    ROLLED_FOR (int left = columns.first; left < columns.end; left += UNITS_AT_ONCE * stride) {
        unit loaded[UNITS_AT_ONCE] = {0};
        UNROLLED_FOR (int e = 0; e < UNITS_AT_ONCE; e++)
            if (left + e * stride < columns.end) loaded[e] = unit_at(at(a, top, left + e * stride));
        UNROLLED_FOR (int e = 0; e < UNITS_AT_ONCE; e++) {
            const scalar factor = v[MIN(left + e * stride, columns.end - 1)];
            UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++)
                sums.entries[u] = plus_inner(sums.entries[u], loaded[e].entries[u], factor);
        }
    }
    return sums;
}

INLINE int units_in(range r) {
    return r.first < r.end ? CEIL_DIV(r.end, IN_A_UNIT) - r.first / IN_A_UNIT : 0;
}

/* The first row of unit `u`, where the other range's units follow the one's. */
INLINE int top_of_unit(range one, range other, int u) {
    return (u < units_in(one) ? one.first / IN_A_UNIT + u : other.first / IN_A_UNIT + u - units_in(one)) *
           IN_A_UNIT;
}

/* p = conj(A) v, for two ranges of rows. Threads go round their units, and those that have the same one take
   turns at the columns. Ends with a barrier. */
INLINE void multiply_row_strips(view a, range one, range other, range columns, const scalar *v, scalar *p) {
    enum { ADDING_LANES = 8, MOST_UNITS = THREADS / 8 };
    const int all = units_in(one) + units_in(other), passes = CEIL_DIV(all, MOST_UNITS);
    const unit zeros = {0};
    const scalar *partial = unit_of_each_thread()->entries;
    ROLLED_FOR (int pass = 0, first = 0; pass < passes; pass++) {
        const int units = (all - first) / (passes - pass), turns = THREADS / units,
                  turn = thread_index() / units;
        if (turn < turns)
            unit_of_each_thread()[thread_index()] =
                plus_row_dots(zeros, a, top_of_unit(one, other, first + thread_index() % units),
                              range_of(columns.first + turn, columns.end), turns, v);
        barrier();
        const int lane = thread_index() % ADDING_LANES, length = units * IN_A_UNIT;
        ROLLED_FOR (int e = thread_index() / ADDING_LANES; any_in_warp(e < length);
                    e += THREADS / ADDING_LANES) {
            const int u = first + e / IN_A_UNIT, i = top_of_unit(one, other, u) + e % IN_A_UNIT;
            scalar sum = scalar_of(0);
            FOR_BY_4 (int t = e < length ? lane : turns; t < turns; t += ADDING_LANES)
                sum = added(sum, partial[t * length + e]);
            sum = lanes_scalar_sum(sum, ADDING_LANES);
            if (lane == 0 && e < length && is_within(u < units_in(one) ? one : other, i)) p[i] = sum;
        }
        barrier();
        first += units;
    }
}
