/* Launches the blocked steps. They fill in each job's `part`, and do nothing for an empty one. */
#pragma once
#include "blocked/job.h"
#include "blocked/plan.h"
#include "device/launch.h"

typedef struct {
    const shoal_context *context;
    shoal_type type;
    batch_part part;
    i64 most; /* matrices in any part of the batch */
} blocked_run;

INLINE blocked_run whole_run(const shoal_context *context, shoal_type type, const batch_shape *batch) {
    return (blocked_run){context, type, {*batch, 0, batch->count}, batch->count};
}

INLINE blocked_plan plan_tiles(const blocked_run *run, i64 rows, bool keeps_tile) {
    return plan_blocked(run->context->gpu, run->type, run->part.count, run->most, rows, keeps_tile);
}

INLINE blocked_plan plan_of(const blocked_run *run, i64 rows) { return plan_tiles(run, rows, false); }

/* array[row:, column:] */
INLINE operand operand_from(operand array, i64 row, i64 column) {
    if (array.data) array.data += row * array.row_step + column * array.column_step;
    return array;
}

INLINE operand turned(operand array) {
    transpose_operand(&array);
    return array;
}

INLINE picked_operand in_order(operand array) { return (picked_operand){.entries = array}; }
picked_operand picked_operand_from(picked_operand array, i64 row, i64 column);

/* As chunks.h wants it: COLUMN_MAJOR, and ALIGNED if each line is a run from a multiple of 16 bytes. */
int factor_layout(const blocked_run *run, const operand *array);

typedef struct {
    const operand *left, *right;
    bool conjugate, backward, keeps_tile;
} tile_form;

/* For any kernel on tile.h. */
kernel_spec tile_spec(const blocked_run *run, const char *file, blocked_plan plan, tile_form form);

/* How many tiles cover `rows` rows of each matrix of the part. */
i64 tiles_down(const blocked_run *run, blocked_plan plan, i64 rows);

/* For a kernel that has a block look over each matrix, as inspect.h does. */
shoal_status inspect_each(const blocked_run *run, const char *file, int task, const void *job);

shoal_status update(const blocked_run *run, blocked_plan plan, update_job job, bool conjugate);
shoal_status copy_regions(const blocked_run *run, copy_job job);
shoal_status mark_non_finite(const blocked_run *run, mark_job job);

/* In one launch. */
shoal_status substitute(const blocked_run *run, blocked_plan plan, substitute_job job, bool conjugate);

/* Window by window. `job.solved` is 0. */
shoal_status solve_triangle(const blocked_run *run, substitute_job job, bool conjugate);
