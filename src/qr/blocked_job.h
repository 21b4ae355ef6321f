/* What the blocked regime's own kernels receive. */
#pragma once
#include "blocked/job.h"
#include "kernel/regime.h"
#include "qr/job.h"
#include "qr/reflect_job.h"

typedef struct {
    batch_part part;
    reflectors h; /* in place of the panel's columns */
} qr_panel;

typedef struct {
    batch_part part;
    qr_job job;
    reflectors h; /* in the results or in scratch, with R */
    bool in_scratch;
} qr_steps;

/* A column of `rows`, and each warp's sums for a panel's columns. */
INLINE int reflecting_panel_bytes(int rows, int warps, int width, int size) {
    return WARP_ROOM_BYTES + (rows + warps * width) * size;
}
