/* Launches the kernel that the plan names. */
#include "blocked/rooms.h"
#include "core/array.h"
#include "core/error.h"
#include "core/spans.h"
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
    bits |= (i64)(down ? job->n : job->k | job->last_k) * size;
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
    const kernel_constant shape[] = {{"PATCH", t.patch},         {"PATCHES", t.patches},
                                     {"GRIDDED", t.gridded},     {"STREAMED", t.streamed},
                                     {"TEAMS", teams},           {"FETCH_BYTES", fetch_bytes(job, size)},
                                     {"SPANNED", job->spans > 0}};
    kernel_spec spec = spec_of("syrk/gpu_tiles.c", type, job, plan, shape, LENGTH(shape));
    spec.shared_bytes = teams * tiling_memory_of(t, plan.depth, job->form.a_layout, size).team_bytes;
    const i64 tiles = (job->batch.count - job->first) * triangle_count(CEIL_DIV(job->n, t.patch * t.patches));
    return launch(context, &spec, job, CEIL_DIV(tiles, teams));
}

static shoal_status run_plan(const shoal_context *context, shoal_type type, syrk_job *job) {
    const syrk_gpu_plan plan =
        plan_syrk_for_gpu(context->gpu, type, job->n, job->k, job->batch.count - job->first);
    job->form.depth = plan.depth;
    return (plan.in_lanes ? run_lanes : run_tiles)(context, type, job, plan);
}

static shoal_status run_spans(const blocked_run *run, void *state) {
    enum { THREADS = 128 };
    spanned_job *spanned = state;
    syrk_job *whole = &spanned->whole;
    const int size = type_size(run->type), n = whole->n, span = plan_span(run->context->gpu, n, whole->k);
    const int d = whole->batch.dims, spans = whole->spans;
    syrk_job each = {whole->batch,
                     whole->a,
                     .form = {whole->form.hermitian, .a_layout = whole->form.a_layout},
                     n,
                     span,
                     .alpha = {1},
                     .spans = spans,
                     whole->k - (spans - 1) * span,
                     run->part.first * spans};
    add_dimension(&each.batch, spans);
    each.batch.count = (run->part.first + run->part.count) * spans;
    each.a.batch_step[d] = span * each.a.column_step;
    each.result = spanned->products;
    each.result.row_step = (i64)n * size;
    each.result.batch_step[d] = (i64)n * n * size;
    each.c = each.result;
    TRY(run_plan(run->context, run->type, &each));
    const kernel_spec adding = {"syrk/gpu_spans.c", THREADS, 0, 4, d, {{"TYPE", (int)run->type}}};
    whole->first = run->part.first;
    return launch(run->context, &adding, spanned, run->part.count * CEIL_DIV((i64)n * n, THREADS));
}

shoal_status run_syrk_on_gpu(const shoal_context *context, shoal_type type, syrk_job *job) {
    const int span = plan_span(context->gpu, job->n, job->k);
    if (span == job->k) return run_plan(context, type, job);
    spanned_job spanned = {.whole = *job};
    spanned.whole.spans = (int)CEIL_DIV((i64)job->k, span);
    const room products = {&spanned.products, (i64)job->n * job->n * spanned.whole.spans, 0, type_size(type)};
    return run_in_parts(context, type, &job->batch, job->n, &products, 1, run_spans, &spanned);
}
