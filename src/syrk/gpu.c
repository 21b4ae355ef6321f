/* Launches the kernel that the plan names. */
#include "core/array.h"
#include "device/launch.h"
#include "kernel/tile.h"
#include "syrk/plan.h"
#include "syrk/run.h"

/* `constants` are the regime's own. */
static kernel_spec spec_of(const char *file, shoal_type type, const syrk_job *job, syrk_gpu_plan plan,
                           const kernel_constant *constants, int count) {
    const syrk_form form = job->form;
    const kernel_constant common[] = {{"TYPE", (int)type},         {"HERMITIAN", form.hermitian},
                                      {"MIRRORS", form.mirrors},   {"READS_C", form.reads_c},
                                      {"DEPTH", form.depth},       {"A_LAYOUT", form.a_layout},
                                      {"C_LAYOUT", form.c_layout}, {"RESULT_LAYOUT", form.result_layout}};
    kernel_spec spec = {.file = file,
                        .threads = plan.threads,
                        .resident_blocks = plan.resident_blocks,
                        .batch_dims = job->batch.dims};
    memcpy(spec.constants, common, sizeof common);
    memcpy(spec.constants + LENGTH(common), constants, count * sizeof *constants);
    return spec;
}

static shoal_status run_lanes(const shoal_context *context, shoal_type type, syrk_job *job,
                              syrk_gpu_plan plan) {
    const kernel_constant sizes[] = {{"ROWS", job->n}, {"COLUMNS", job->k}};
    kernel_spec spec = spec_of("syrk/gpu_lane.c", type, job, plan, sizes, LENGTH(sizes));
    spec.shared_bytes = lane_tile_bytes(plan.threads, job->n, MAX(job->n, job->k), type_size(type));
    return launch(context, &spec, job, CEIL_DIV(job->batch.count, plan.threads));
}

/* The most bytes, up to 16, into which all of A's rows or columns divide at aligned addresses. */
static int fetch_bytes(const syrk_job *job, int size) {
    const bool down = job->form.a_layout & COLUMN_MAJOR;
    if ((down ? job->a.row_step : job->a.column_step) != size) return size;
    i64 bits = 16 | (i64)(size_t)job->a.data | (down ? job->a.column_step : job->a.row_step);
    bits |= (i64)(down ? job->n : job->k) * size;
    for (int d = 0; d < job->batch.dims; d++) bits |= job->a.batch_step[d];
    return (int)(bits & -bits);
}

static shoal_status run_tiles(const shoal_context *context, shoal_type type, syrk_job *job,
                              syrk_gpu_plan plan) {
    const tiling t = plan.tiling;
    const int size = type_size(type), teams = plan.threads / context->gpu->warp / team_warps(t);
    job->form.a_layout &= COLUMN_MAJOR; /* the rest would only make more kernels */
    job->form.c_layout = 0;
    job->form.result_layout &= ~ALIGNED;
    const kernel_constant shape[] = {{"PATCH", t.patch},     {"PATCHES", t.patches},
                                     {"GRIDDED", t.gridded}, {"STREAMED", t.streamed},
                                     {"TEAMS", teams},       {"FETCH_BYTES", fetch_bytes(job, size)}};
    kernel_spec spec = spec_of("syrk/gpu_tiles.c", type, job, plan, shape, LENGTH(shape));
    spec.shared_bytes = teams * tiling_memory_of(t, plan.depth, job->form.a_layout, size).team_bytes;
    const i64 tiles = job->batch.count * triangle_count(CEIL_DIV(job->n, t.patch * t.patches));
    return launch(context, &spec, job, CEIL_DIV(tiles, teams));
}

shoal_status run_syrk_on_gpu(const shoal_context *context, shoal_type type, syrk_job *job) {
    const syrk_gpu_plan plan = plan_syrk_for_gpu(context->gpu, type, job->n, job->k);
    job->form.depth = plan.depth;
    return (plan.in_lanes ? run_lanes : run_tiles)(context, type, job, plan);
}
