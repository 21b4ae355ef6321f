/* Launches the kernel that the plan names. */
#include "core/array.h"
#include "device/launch.h"
#include "qr/plan.h"
#include "qr/run.h"

static kernel_spec spec_of(const char *file, shoal_type type, const qr_job *job, qr_form form, qr_plan plan) {
    return (kernel_spec){
        .file = file,
        .threads = plan.threads,
        .resident_blocks = plan.resident_blocks,
        .batch_dims = job->batch.dims,
        .constants = {{"TYPE", (int)type},
                      {"TASK", form.task},
                      {"ROWS", form.rows},
                      {"COLUMNS", form.columns},
                      {"Q_COLUMNS", form.q_columns},
                      {"A_LAYOUT", form.a_layout},
                      {"TAU_LAYOUT", plan.regime == LANE ? form.tau_layout : 0},
                      {"R_LAYOUT", form.r_layout},
                      {"Q_LAYOUT", form.q_layout},
                      {"ROW_LANES", plan.team.row_lanes},
                      {"COLUMN_LANES", plan.team.column_lanes},
                      {"STAGE", plan.team.stage}},
    };
}

shoal_status run_qr_on_gpu(const shoal_context *context, shoal_type type, qr_job *job) {
    const gpu_device *gpu = context->gpu;
    const qr_form form = job->form;
    const qr_plan plan = plan_qr_for_gpu(gpu, type, form);
    const int size = type_size(type);
    if (plan.regime == LANE) {
        kernel_spec spec = spec_of("qr/gpu_lane.c", type, job, form, plan);
        spec.shared_bytes = lane_tile_bytes(plan.threads, form.rows, widest(form), size);
        return launch(context, &spec, job, CEIL_DIV(job->batch.count, plan.threads));
    }
    if (plan.regime == TEAM) {
        kernel_spec spec = spec_of("qr/gpu_team.c", type, job, form, plan);
        spec.shared_bytes = qr_team_bytes(gpu, size, form, plan.team);
        return launch(context, &spec, job, CEIL_DIV(job->batch.count, grid_teams(plan.team, gpu->warp)));
    }
    return run_qr_blocked(context, type, job);
}
