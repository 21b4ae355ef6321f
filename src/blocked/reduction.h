/* The step that takes a panel to tridiagonal or bidiagonal form, and the memory that the host sizes it by. */
#pragma once
#include "blocked/job.h"
#include "kernel/regime.h"

enum { REDUCING_PANEL = 16, STEP_VECTORS = 3 };

/* After A's n columns come the panel's factors; then tau; and then the vectors of a step, if they do not fit
   on chip. The last of those runs on by its products with the factors. */
enum { TAU_COLUMN = 3 * REDUCING_PANEL, FURTHER_COLUMNS = TAU_COLUMN + 2 + STEP_VECTORS };

typedef struct {
    batch_part part;
    operand a;        /* a scaled copy, in aligned columns */
    char *diagonals;  /* as in divide/job.h */
    char *reflectors; /* the SVD's, as in svd/relay.h, if it wants them */
    int rows, n;
    int k; /* the panel's first column */
} reducing_job;

/* Each thread has a unit of sums. The vectors have room for `rows`, which may be 0. */
INLINE i64 reducing_bytes(int threads, i64 rows, int size) {
    return WARP_ROOM_BYTES + 16 * threads + (STEP_VECTORS * rows + 2 * REDUCING_PANEL) * size;
}
