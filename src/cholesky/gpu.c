/* Launches the kernel that the plan names. */
#include "cholesky/memory.h"
#include "cholesky/run.h"
#include "core/array.h"
#include "device/launch.h"

/* `form` has only what the kernel is compiled for, so that the rest makes no new kernels. */
static kernel_spec spec_of(const char *file, shoal_type type, const cholesky_job *job, cholesky_form form,
                           cholesky_plan plan, int lanes, int shared_bytes) {
    return (kernel_spec){
        .file = file,
        .threads = plan.threads,
        .shared_bytes = shared_bytes,
        .resident_blocks = plan.resident_blocks,
        .batch_dims = job->batch.dims,
        .constants = {{"TYPE", (int)type},
                      {"TASK", form.task},
                      {"ROWS", form.n},
                      {"CHUNK", form.chunk},
                      {"A_LAYOUT", form.a_layout},
                      {"B_LAYOUT", form.b_layout},
                      {"RESULT_LAYOUT", form.result_layout},
                      {"ROW_LANES", plan.team.row_lanes},
                      {"COLUMN_LANES", plan.team.column_lanes},
                      {"STAGE", plan.team.stage},
                      {"LANES", lanes}},
    };
}

static shoal_status run_lanes(const shoal_context *context, shoal_type type, cholesky_job *job,
                              cholesky_plan plan) {
    cholesky_form form = job->form;
    if (form.task != FACTOR && job->right_hand_sides != form.chunk) { /* a packed operand is a tile wide */
        form.b_layout &= COLUMN_MAJOR;
        form.result_layout &= COLUMN_MAJOR;
    }
    const kernel_spec spec =
        spec_of("cholesky/gpu_lane.c", type, job, form, plan, 1,
                lane_tile_bytes(plan.threads, form.n, MAX(form.n, form.chunk), type_size(type)));
    return launch(context, &spec, job, CEIL_DIV(job->batch.count, plan.threads));
}

static shoal_status run_teams(const shoal_context *context, shoal_type type, cholesky_job *job,
                              cholesky_plan plan) {
    const int warp = context->gpu->warp, teams = grid_teams(plan.team, warp);
    const int lanes = MIN(plan.threads / teams, warp), warps = plan.threads / warp;
    const cholesky_form form = {job->form.task, job->form.n,
                                (int)MAX(MIN(CEIL_DIV(job->right_hand_sides, warps), plan.most_chunk), 1),
                                .a_layout = job->form.a_layout & ~ALIGNED,
                                .result_layout =
                                    job->form.task == FACTOR ? job->form.result_layout & ~ALIGNED : 0};
    const kernel_spec spec = spec_of("cholesky/gpu_team.c", type, job, form, plan, lanes,
                                     teams * triangle_step(form.n, plan.team) * type_size(type));
    return launch(context, &spec, job, CEIL_DIV(job->batch.count, teams));
}

shoal_status run_cholesky_on_gpu(const shoal_context *context, shoal_type type, cholesky_job *job,
                                 cholesky_plan plan) {
    if (plan.regime == BLOCKED) return run_cholesky_blocked(context, type, job);
    return (plan.regime == LANE ? run_lanes : run_teams)(context, type, job, plan);
}
