#include "svd/stages.h"

#include "core/array.h"
#include "kernel/regime.h"
#include "svd/memory.h"

stage lane_stage(shoal_type type, const svd_job *job, svd_plan plan) {
    svd_form form = job->form;
    if (form.task == LEAST_SQUARES &&
        job->right_hand_sides != form.chunk) { /* a packed operand is a tile wide */
        form.b_layout &= COLUMN_MAJOR;
        form.x_layout &= COLUMN_MAJOR;
    }
    const kernel_spec spec = {"svd/gpu_lane.c",
                              plan.threads,
                              svd_lane_bytes(plan.threads, type_size(type), form),
                              plan.resident_blocks,
                              job->batch.dims,
                              {{"TYPE", (int)type},
                               {"TASK", form.task},
                               {"ROWS", form.rows},
                               {"ORDER", form.n},
                               {"COLUMNS", form.long_columns},
                               {"WIDE", form.wide},
                               {"CHUNK", form.chunk},
                               {"A_LAYOUT", form.a_layout},
                               {"VALUES_LAYOUT", form.values_layout},
                               {"LONG_LAYOUT", form.side_layouts[LONG_SIDE]},
                               {"SHORT_LAYOUT", form.side_layouts[SHORT_SIDE]},
                               {"B_LAYOUT", form.b_layout},
                               {"X_LAYOUT", form.x_layout}}};
    return (stage){spec, plan.threads};
}

stage compressing_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, team_plan team) {
    const svd_form form = job->form;
    return (stage){{"svd/gpu_compress.c",
                    team.threads,
                    svd_team_bytes(gpu, type_size(type), form.rows, form.n, 2, team.shape),
                    team.resident_blocks,
                    job->batch.dims,
                    {{"TYPE", (int)type},
                     {"ROWS", form.rows},
                     {"ORDER", form.n},
                     {"RIGHT_HAND_SIDES", (int)job->right_hand_sides},
                     {"A_LAYOUT", form.a_layout},
                     {"ROW_LANES", team.shape.row_lanes},
                     {"COLUMN_LANES", team.shape.column_lanes},
                     {"STAGE", team.shape.stage}}},
                   grid_teams(team.shape, gpu->warp)};
}

stage reducing_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, reducing_plan plan,
                     bool triangle) {
    const svd_form form = job->form;
    const int rows = form.n ? form.rows : 0;
    const int threads = MAX(plan.team_threads, gpu->warp), teams = threads / plan.team_threads;
    const i64 elements = team_elements(rows, form.n, plan.column_lanes, plan.team_threads);
    return (stage){{"svd/gpu_reduce.c",
                    threads,
                    WARP_ROOM_BYTES + (int)(teams * elements * type_size(type)),
                    blocks_that_fit(type == SHOAL_C128 ? 96 : 64, threads / gpu->warp),
                    job->batch.dims,
                    {{"TYPE", (int)type},
                     {"ROWS", rows},
                     {"ORDER", form.n},
                     {"VECTORS", has_vectors(form)},
                     {"A_LAYOUT", form.a_layout & COLUMN_MAJOR},
                     {"TRIANGLE", triangle},
                     {"TEAM_THREADS", plan.team_threads},
                     {"COLUMN_LANES", plan.column_lanes}}},
                   teams};
}

stage side_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, int side, team_plan team) {
    const svd_form form = job->form;
    const int rows = side_rows(form, side), columns = side_columns(form, side);
    return (stage){{"svd/gpu_side_team.c",
                    team.threads,
                    svd_team_bytes(gpu, type_size(type), rows, columns, form.n - side + 1, team.shape),
                    team.resident_blocks,
                    job->batch.dims,
                    {{"TYPE", (int)type},
                     {"SIDE", side},
                     {"ROWS", rows},
                     {"COLUMNS", columns},
                     {"ORDER", form.n},
                     {"PHASES", form.task == DECOMPOSE},
                     {"LEADS", form.task == DECOMPOSE && side == side_of_w(form)},
                     {"SIDE_LAYOUT", form.side_layouts[side == SHORT_SIDE]},
                     {"ROW_LANES", team.shape.row_lanes},
                     {"COLUMN_LANES", team.shape.column_lanes},
                     {"STAGE", team.shape.stage}}},
                   grid_teams(team.shape, gpu->warp)};
}

stage padding_stage(shoal_type type, const svd_job *job) {
    return (stage){{"svd/gpu_pad.c", 256, 0, 4, job->batch.dims, {{"TYPE", (int)type}}}, 1};
}

stage solving_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, bool spread) {
    const i64 columns = MAX(job->form.task == PSEUDO_INVERT ? job->form.n : job->all_right_hand_sides, 1);
    const int threads = job->form.n > 32 || job->form.rows > 512 / columns ? 256 : gpu->warp;
    return (stage){{"svd/gpu_solve.c",
                    threads,
                    2 * threads * type_size(real_type(type)),
                    blocks_that_fit(64, threads / gpu->warp),
                    job->batch.dims,
                    {{"TYPE", (int)type},
                     {"TASK", job->form.task},
                     {"PREPARES", multiplies_in_tiles(job->form)},
                     {"SPREAD", spread}}},
                   1};
}

stage rescaling_stage(shoal_type type, const svd_job *job) {
    enum { THREADS = 128 };
    return (stage){{"svd/gpu_rescale.c", THREADS, 0, 8, job->batch.dims, {{"TYPE", (int)type}}}, THREADS};
}
