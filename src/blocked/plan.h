/* How the blocked steps share out a GPU. Only the window changes bits, so it is the same for all parts of a
 * batch. */
#pragma once
#include "blocked/job.h"
#include "device/gpu.h"

typedef struct {
    int patch, stages; /* see shape.h */
    int window; /* columns that are done left-looking, before all that follows them is updated at once */
} blocked_plan;

/* For tiles over `rows` rows of each matrix. A kernel that `keeps_tile` needs more shared memory. */
blocked_plan plan_blocked(const gpu_device *gpu, shoal_type type, const batch_part *part, i64 rows,
                          bool keeps_tile);

/* A block holds slots × threads rows of a panel in registers. With no slots they stay in global memory. */
typedef struct {
    int width, slots, threads, resident_blocks;
} panel_plan;

/* For a panel of `rows`, in a factorisation of `steps` steps in all. */
panel_plan plan_panel(const gpu_device *gpu, shoal_type type, int rows, int steps);
