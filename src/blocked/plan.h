/* How the blocked steps share out a GPU. Windows and ways to solve change bits, so they are the same for all
 * parts of a batch. */
#pragma once
#include "blocked/job.h"
#include "device/gpu.h"

typedef struct {
    int patch, stages; /* see shape.h */
    int window;      /* columns that are done left-looking, before all that follows them is updated at once */
    int lone_window; /* the same, where one block has all of a window */
} blocked_plan;

/* For tiles over `rows` rows of `count` matrices, where no part has more than `most`. A kernel that
 * `keeps_tile` needs more shared memory. */
blocked_plan plan_blocked(const gpu_device *gpu, shoal_type type, i64 count, i64 most, i64 rows,
                          bool keeps_tile);

/* The threads of a block that solves for one of `rows` rows of n, or 0 if tiles of rows are faster. */
int plan_row_solving(const gpu_device *gpu, shoal_type type, i64 most, i64 rows, int n);

/* A block holds slots × threads rows of a panel in registers. With no slots they stay in global memory. */
typedef struct {
    int width, slots, threads, resident_blocks;
} panel_plan;

/* For a panel of `rows`, in a factorisation of `steps` steps in all. */
panel_plan plan_panel(const gpu_device *gpu, shoal_type type, int rows, int steps);
