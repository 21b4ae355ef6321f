/* Substitution within a staged tile, with a thread for each row. With BACKWARD it starts at the last column.
 */
#pragma once
#include "blocked/tile.h"

/* The turn at which a column is solved, and the reverse. */
INLINE int turn_of(int column) { return BACKWARD ? WIDTH - 1 - column : column; }

/* What the solution of turn `earlier` counts for in that of turn `later`. They lie in the order of their use.
 */
INLINE scalar *coefficient(int later, int earlier) {
    return (scalar *)shared_memory() + earlier * WIDTH - earlier * (earlier + 1) / 2 + later;
}

/* By turn. */
INLINE divisor *divisors(void) { return (divisor *)(shared_memory() + memory_plan().divisors_at); }

/* Starts to fetch T, padded with zeros. */
INLINE void fetch_triangle(view t, int width) {
    FOR_BY_4 (int e = thread_index(); e < WIDTH * WIDTH; e += THREADS) {
        const int i = RIGHT_LAYOUT & COLUMN_MAJOR ? e % WIDTH : e / WIDTH,
                  j = RIGHT_LAYOUT & COLUMN_MAJOR ? e / WIDTH : e % WIDTH;
        if (turn_of(i) >= turn_of(j))
            fetch_or_clear((char *)coefficient(turn_of(i), turn_of(j)), (const char *)at(t, i, j),
                           ELEMENT_BYTES, MAX(i, j) < width);
    }
}

/* For rows `top` to `end` - 1. `conjugate` is of the coefficients. Ends with a barrier. */
INLINE void substitute_in_tile(int top, int end, bool conjugate) {
    if (thread_index() >= top && thread_index() < end) {
        scalar x[WIDTH], *row = at(staged_tile(), thread_index(), 0);
        UNROLLED_FOR (int j = 0; j < WIDTH; j++) x[turn_of(j)] = row[j];
        UNROLLED_FOR (int k = 0; k < WIDTH; k++) {
            x[k] = divided(x[k], divisors()[k]);
            UNROLLED_FROM (j, k + 1, WIDTH)
                x[j] = minus_product(x[j], x[k], conjugated_if(conjugate, *coefficient(j, k)));
        }
        UNROLLED_FOR (int j = 0; j < WIDTH; j++) row[j] = x[turn_of(j)];
    }
    barrier();
}
