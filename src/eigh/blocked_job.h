/* What the blocked reduction to tridiagonal form receives, and the memory that the host sizes it by. */
#pragma once
#include "blocked/job.h"
#include "kernel/regime.h"

enum { REDUCING_PANEL = 16 };

/* After A's n columns come V, W and V again, so that [V W] [W V]ᴴ is one product; then tau; and then the
   vectors of a step, if they do not fit on chip. The last of those also has the products with V and W. */
enum { TAU_COLUMN = 3 * REDUCING_PANEL, STEP_VECTORS = 3, FURTHER_COLUMNS = TAU_COLUMN + 2 + STEP_VECTORS };

typedef struct {
    batch_part part;
    operand a;       /* a scaled copy of the lower triangle, in aligned columns */
    char *diagonals; /* as in divide/job.h */
    int n, k;        /* the panel starts at column k */
} reducing_job;

/* Each thread has a unit of sums. The vectors have room for `rows`, which may be 0. */
INLINE i64 reducing_bytes(int threads, i64 rows, int size) {
    return WARP_ROOM_BYTES + 16 * threads + (STEP_VECTORS * rows + 2 * REDUCING_PANEL) * size;
}
