#include "blocked/steps.h"

#include "blocked/shape.h"
#include "core/array.h"
#include "core/error.h"

enum { PLAIN_THREADS = 256 };

picked_operand picked_operand_from(picked_operand array, i64 row, i64 column) {
    return (picked_operand){
        operand_from(array.entries, array.rows.data ? 0 : row, array.columns.data ? 0 : column),
        operand_from(array.rows, row, 0), operand_from(array.columns, column, 0)};
}

int factor_layout(const blocked_run *run, const operand *array) {
    const bool by_columns = array->row_step && MAX(array->row_step, -array->row_step) <
                                                   MAX(array->column_step, -array->column_step);
    i64 starts = (i64)(size_t)array->data | (by_columns ? array->column_step : array->row_step);
    for (int d = 0; d < run->part.batch.dims; d++) starts |= array->batch_step[d];
    const bool is_run = (by_columns ? array->row_step : array->column_step) == type_size(run->type);
    return (by_columns ? COLUMN_MAJOR : 0) | (is_run && starts % 16 == 0 ? ALIGNED : 0);
}

kernel_spec tile_spec(const blocked_run *run, const char *file, blocked_plan plan, tile_form form) {
    enum { RESERVED_BYTES = 1024 };
    const int most_resident = run->type == SHOAL_C64 ? 3 : 4; /* for want of registers */
    const gpu_device *gpu = run->context->gpu;
    const int bytes = tile_memory_of(plan.patch, plan.stages, form.keeps_tile, type_size(run->type)).bytes;
    return (kernel_spec){file,
                         TILE_WARPS * gpu->warp,
                         bytes,
                         MIN((gpu->shared_bytes + RESERVED_BYTES) / (bytes + RESERVED_BYTES), most_resident),
                         run->part.batch.dims,
                         {{"TYPE", (int)run->type},
                          {"PATCH", plan.patch},
                          {"STAGES", plan.stages},
                          {"KEEPS_TILE", form.keeps_tile},
                          {"LEFT_LAYOUT", factor_layout(run, form.left)},
                          {"RIGHT_LAYOUT", factor_layout(run, form.right)},
                          {"CONJUGATE", form.conjugate && is_complex(run->type)},
                          {"BACKWARD", form.backward}}};
}

shoal_status inspect_each(const blocked_run *run, const char *file, int task, const void *job) {
    const kernel_spec spec = {file, PLAIN_THREADS,        PLAIN_THREADS * 2 * type_size(run->type),
                              4,    run->part.batch.dims, {{"TYPE", (int)run->type}, {"TASK", task}}};
    return launch(run->context, &spec, job, run->part.count);
}

i64 tiles_down(const blocked_run *run, blocked_plan plan, i64 rows) {
    return run->part.count * CEIL_DIV(rows, (i64)TILE_WARPS * plan.patch);
}

shoal_status update(const blocked_run *run, blocked_plan plan, update_job job, bool conjugate) {
    if (job.rows == 0 || job.columns == 0) return SHOAL_OK;
    const kernel_spec spec =
        tile_spec(run, "blocked/gpu_update.c", plan, (tile_form){&job.a, &job.b, .conjugate = conjugate});
    job.part = run->part;
    return launch(run->context, &spec, &job,
                  tiles_down(run, plan, job.rows) * CEIL_DIV(job.columns, BLOCK_WIDTH(type_size(run->type))));
}

shoal_status copy_regions(const blocked_run *run, copy_job job) {
    if (job.rows == 0 || job.columns == 0) return SHOAL_OK;
    const int size = type_size(run->type), side = COPY_SIDE(size);
    const kernel_spec spec = {"blocked/gpu_copy.c",     PLAIN_THREADS,
                              side * (side + 1) * size, 6,
                              run->part.batch.dims,     {{"TYPE", (int)run->type}}};
    job.part = run->part;
    return launch(run->context, &spec, &job,
                  run->part.count * CEIL_DIV(job.rows, side) * CEIL_DIV(job.columns, side));
}

shoal_status mark_non_finite(const blocked_run *run, mark_job job) {
    if (job.rows == 0 || job.columns == 0) return SHOAL_OK;
    const kernel_spec spec = {"blocked/gpu_mark.c",      PLAIN_THREADS, 0, 6, run->part.batch.dims,
                              {{"TYPE", (int)run->type}}};
    job.part = run->part;
    return launch(run->context, &spec, &job,
                  run->part.count * CEIL_DIV(job.rows, MARK_SIDE) * CEIL_DIV(job.columns, MARK_SIDE));
}

shoal_status substitute(const blocked_run *run, blocked_plan plan, substitute_job job, bool conjugate) {
    if (job.rows == 0 || job.n == job.solved) return SHOAL_OK;
    const kernel_spec spec =
        tile_spec(run, "blocked/gpu_substitute.c", plan,
                  (tile_form){&job.x, &job.t, .conjugate = conjugate, .backward = job.upper});
    job.part = run->part;
    return launch(run->context, &spec, &job, tiles_down(run, plan, job.rows));
}

/* For a kernel on squares.h. */
static kernel_spec row_spec(const blocked_run *run, const char *file, int threads, tile_form form) {
    const int size = type_size(run->type);
    return (kernel_spec){file,
                         threads,
                         row_solving_bytes(threads, size),
                         blocks_that_fit(size == 4 ? 72 : 128, threads / run->context->gpu->warp),
                         run->part.batch.dims,
                         {{"TYPE", (int)run->type},
                          {"RIGHT_LAYOUT", factor_layout(run, form.right) & COLUMN_MAJOR},
                          {"CONJUGATE", form.conjugate && is_complex(run->type)},
                          {"BACKWARD", form.backward}}};
}

static shoal_status substitute_rows(const blocked_run *run, int threads, substitute_job job, bool conjugate) {
    const kernel_spec spec =
        row_spec(run, "blocked/gpu_substitute_row.c", threads,
                 (tile_form){nullptr, &job.t, .conjugate = conjugate, .backward = job.upper});
    job.part = run->part;
    return launch(run->context, &spec, &job, run->part.count * job.rows);
}

static shoal_status update_rows(const blocked_run *run, int threads, update_job job, bool conjugate) {
    if (job.columns == 0) return SHOAL_OK;
    const kernel_spec spec = row_spec(run, "blocked/gpu_update_row.c", threads,
                                      (tile_form){nullptr, &job.b, .conjugate = conjugate});
    job.part = run->part;
    return launch(run->context, &spec, &job,
                  run->part.count * job.rows * CEIL_DIV(job.columns, BLOCK_WIDTH(type_size(run->type))));
}

shoal_status solve_triangle(const blocked_run *run, substitute_job job, bool conjugate) {
    const int threads =
        job.staircase ? 0 : plan_row_solving(run->context->gpu, run->type, run->most, job.rows, job.n);
    blocked_plan plan = plan_of(run, job.rows);
    if (threads) plan.window = threads;
    for (i64 turn = 0; turn < job.n; turn += plan.window) {
        const int k = (int)(job.upper ? (job.n - 1) / plan.window * plan.window - turn : turn);
        const int width = MIN(job.n - k, plan.window), rest = job.upper ? 0 : k + width;
        const substitute_job window = {.x = operand_from(job.x, 0, k),
                                       operand_from(job.t, k, k),
                                       picked_operand_from(job.b, 0, k),
                                       job.staircase ? MIN(job.rows, rest) : job.rows,
                                       width,
                                       job.upper,
                                       job.unit,
                                       .staircase = job.staircase,
                                       k};
        TRY(threads ? substitute_rows(run, threads, window, conjugate)
                    : substitute(run, plan, window, conjugate));
        const update_job later = {.d = in_order(operand_from(job.x, 0, rest)),
                                  picked_operand_from(job.b, 0, rest),
                                  window.x,
                                  operand_from(job.t, rest, k),
                                  window.rows,
                                  job.upper ? k : job.n - rest,
                                  width};
        TRY(threads && job.rows <= 2 ? update_rows(run, threads, later, conjugate)
                                     : update(run, plan, later, conjugate));
        job.b = in_order(job.x);
    }
    return SHOAL_OK;
}
