/* The steps towards tridiagonal or bidiagonal form, and the memory that the host sizes them by. */
#pragma once
#include "blocked/job.h"
#include "kernel/regime.h"

enum { REDUCING_PANEL = 16, STEP_VECTORS = 3, COLUMNS_OF_A_WARP = 8 };

/* After A's n columns come the panel's factors; then tau; and then each block's vectors, if they do not fit
   on chip. The last of those runs on by its products with the factors. */
enum { TAU_COLUMN = 3 * REDUCING_PANEL, VECTOR_COLUMNS = STEP_VECTORS + 1 };

typedef struct {
    batch_part part;
    operand a;        /* a scaled copy, in aligned columns */
    char *diagonals;  /* as in divide/job.h */
    char *reflectors; /* the SVD's, as in svd/relay.h, if it wants them */
    int rows, n;
    int k; /* the panel's first column */
    /* Where a step is spread over several blocks, and so is a launch: */
    int blocks;         /* for each matrix */
    int done;           /* the panel's steps so far */
    int relay;          /* the first of the columns through which a step hands on to the next, after A's n */
    int cached_columns; /* how many are used twice at a time, where the SVD's step looks ahead */
} reducing_job;

/* Each thread has a unit of sums. The vectors have room for `rows`, which may be 0. */
INLINE i64 reducing_bytes(int threads, i64 rows, int size) {
    return WARP_ROOM_BYTES + 16 * threads + (STEP_VECTORS * rows + 2 * REDUCING_PANEL) * size;
}

/* A spread step hands on the next column, its reflector if the matrix is Hermitian and otherwise the next
   row, and each block's sums. */
enum { RELAYED_COLUMN, RELAYED_REFLECTOR, RELAYED_ROW = RELAYED_REFLECTOR, RELAYED_SUMS };

/* Blocks share a triangle of `side` in tiles, which lie in bands of `height` rows. */
INLINE int tiles_in_band(int side, int top, int height, int width) {
    return CEIL_DIV(MIN(top + height, side), width);
}

INLINE i64 tiles_in_triangle(int side, int height, int width) {
    i64 tiles = 0;
    ROLLED_FOR (int top = 0; top < side; top += height) tiles += tiles_in_band(side, top, height, width);
    return tiles;
}
