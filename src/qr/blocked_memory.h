/* The shape of the kernels that stream reflectors, which the host sizes launches by. */
#pragma once
#include "kernel/base.h"

/* A block has a thread for each pair of a panel's reflectors, and works on CHUNK columns at a time. */
enum { PANEL = 16, PANEL_THREADS = PANEL * PANEL, CHUNK = 64 };
enum { STRIP_COLUMN_BYTES = 2048, STRIP_STEP = PANEL + 2 };
enum { WARP_ROOM_BYTES = 256 }; /* at the start of shared memory, for block_reduce.h */

/* A strip of the panel's rows, the weights of a chunk, Vᴴ V, and tau. */
INLINE int reflecting_bytes(int element_bytes) {
    return WARP_ROOM_BYTES + STRIP_COLUMN_BYTES * STRIP_STEP + PANEL * (CHUNK + PANEL + 1) * element_bytes;
}
