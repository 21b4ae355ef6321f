/* What the blocked regime's own kernels receive. */
#pragma once
#include "blocked/job.h"
#include "kernel/regime.h"
#include "qr/job.h"
#include "qr/reflect_job.h"

typedef struct {
    batch_part part;
    reflectors h; /* in place of the panel's columns, after `earlier` ones that it has yet to get */
    int earlier;
} qr_panel;

typedef struct {
    batch_part part;
    qr_job job;
} qr_steps;

/* That share a row of a panel in registers. */
#define PANEL_LANES(width) MAX((width) / 8, 1)

enum { MOST_PANEL_WARPS = 16 };

/* Each warp's sum of squares, and its products with a panel's columns. */
INLINE int reflecting_panel_bytes(int warps, int width, int size) {
    return WARP_ROOM_BYTES + (MOST_PANEL_WARPS + 1 + warps * width) * size;
}
