/* Launches the kernel that the plan names. */
#include "core/array.h"
#include "core/error.h"
#include "device/launch.h"
#include "lu/plan.h"
#include "lu/run.h"
#include "lu/team_memory.h"

static kernel_spec spec_of(const char *file, shoal_type type, const lu_job *job, lu_form form,
                           gpu_plan plan) {
    return (kernel_spec){
        .file = file,
        .threads = plan.threads,
        .resident_blocks = plan.resident_blocks,
        .batch_dims = job->batch.dims,
        .constants = {{"TYPE", (int)type},
                      {"TASK", form.task},
                      {"ROWS", form.rows},
                      {"COLUMNS", form.columns},
                      {"LOWER", form.steps.lower},
                      {"UPPER", form.steps.upper},
                      {"SWAPS", form.steps.swaps},
                      {"CONJUGATE", form.steps.conjugate},
                      {"CHUNK", form.chunk},
                      {"MANY_COLUMNS", form.many_columns},
                      {"A_LAYOUT", form.a_layout},
                      {"PIVOTS_LAYOUT", form.pivots_layout},
                      {"B_LAYOUT", form.b_layout},
                      {"RESULT_LAYOUT", form.result_layout},
                      {"LANES", plan.lanes},
                      {"WARPS", plan.warps},
                      {"STAGE", plan.stage}},
    };
}

static int chunk_of(const lu_job *job, gpu_plan plan) {
    return (int)MAX(MIN(CEIL_DIV(job->right_hand_sides, MAX(plan.warps, 1)), plan.most_chunk), 1);
}

/* Only what a kernel stages has a layout, so that the rest makes no new kernels. */
static lu_form staged_form(const lu_job *job, int size, gpu_plan plan) {
    lu_form form = job->form;
    form.chunk = chunk_of(job, plan);
    form.many_columns = plan.many_columns;
    form.a_layout = layout_of(&job->batch, &job->a, form.rows, form.columns, size);
    if (job->pivots.data)
        form.pivots_layout = layout_of(&job->batch, &job->pivots, step_count(form), 1, sizeof(int));
    if (form.task == FACTOR || form.task == INVERT)
        form.result_layout = layout_of(&job->batch, &job->result, form.rows, form.columns, size);
    if (has_right_hand_sides(form) && plan.regime == LANE) {
        const int kept = job->right_hand_sides == form.chunk ? ~0 : COLUMN_MAJOR;
        form.b_layout = kept & layout_of(&job->batch, &job->b, form.rows, job->right_hand_sides, size);
        form.result_layout =
            kept & layout_of(&job->batch, &job->result, form.rows, job->right_hand_sides, size);
    }
    return form;
}

static shoal_status run_lanes(const shoal_context *context, shoal_type type, lu_job *job, gpu_plan plan) {
    const lu_form form = staged_form(job, type_size(type), plan);
    kernel_spec spec = spec_of("lu/gpu_lane.c", type, job, form, plan);
    spec.shared_bytes =
        lane_tile_bytes(plan.threads, form.rows, MAX(form.columns, form.chunk), type_size(type));
    return launch(context, &spec, job, CEIL_DIV(job->batch.count, plan.threads));
}

static shoal_status run_teams(const shoal_context *context, shoal_type type, lu_job *job, gpu_plan plan) {
    const lu_form form = staged_form(job, type_size(type), plan);
    const int teams = context->gpu->warp / plan.lanes;
    kernel_spec spec = spec_of("lu/gpu_team.c", type, job, form, plan);
    spec.shared_bytes = team_memory_of(form, type_size(type), teams).bytes;
    return launch(context, &spec, job, CEIL_DIV(job->batch.count, teams));
}

static shoal_status run_plan(const shoal_context *context, shoal_type type, lu_job *job, gpu_plan plan) {
    return (plan.regime == LANE ? run_lanes : run_teams)(context, type, job, plan);
}

shoal_status run_lu_on_gpu(const shoal_context *context, shoal_type type, lu_job *job) {
    enum { THREADS_TO_FILL_A_PROCESSOR = 1024 };
    const gpu_plan plan = plan_for_gpu(context->gpu, type, job->form, job->right_hand_sides);
    if (plan.regime == BLOCKED) return run_lu_blocked(context, type, job);
    const int team = plan.regime == LANE ? 1 : plan.lanes * plan.warps;
    const i64 wanted = (i64)context->gpu->processors * THREADS_TO_FILL_A_PROCESSOR / team;
    const i64 least = plan.many_columns ? team : plan.most_chunk * MAX(plan.warps, 1);
    lu_job spans;
    if (split_right_hand_sides(job, wanted, least, &spans)) TRY(run_plan(context, type, &spans, plan));
    return is_idle(job) ? SHOAL_OK : run_plan(context, type, job, plan);
}
