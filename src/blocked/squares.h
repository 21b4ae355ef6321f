/* Products with a single row. Each group of WIDTH threads has a square of the matrix in shared memory, and
   each thread a row of that. Before them comes a vector, with an entry for each thread. */
#pragma once
#include "blocked/picked.h"
#include "blocked/shape.h"
#include "kernel/team.h"

enum { WIDTH = BLOCK_WIDTH(ELEMENT_BYTES) };

INLINE scalar *shared_vector(void) { return (scalar *)shared_memory(); }
INLINE int group_start(void) { return thread_index() / WIDTH * WIDTH; }
INLINE scalar *square_row(int thread) { return shared_vector() + THREADS + thread * (WIDTH + 1); }

/* With zeros past the first `rows` and `columns`, and above the diagonal if it is `lower`. */
INLINE void fetch_square(view t, int rows, int columns, bool lower) {
    const int place = thread_index() % WIDTH;
    const bool downwards = RIGHT_LAYOUT & COLUMN_MAJOR;
    const scalar *next = downwards ? at(t, place, 0) : at(t, 0, place);
    UNROLLED_FOR (int line = 0; line < WIDTH; line++, next += downwards ? t.column_step : t.row_step) {
        const int i = downwards ? place : line, j = downwards ? line : place;
        fetch_or_clear((char *)(square_row(group_start() + i) + j), (const char *)next, ELEMENT_BYTES,
                       i < rows && j < columns && (!lower || j <= i));
    }
}

/* `sum` less this thread's row times the vector's entries from `first`. */
INLINE scalar minus_row_product(scalar sum, int first) {
    UNROLLED_FOR (int j = 0; j < WIDTH; j++)
        sum = minus_product(sum, conjugated_if(CONJUGATE, square_row(thread_index())[j]),
                            shared_vector()[first + j]);
    return sum;
}
