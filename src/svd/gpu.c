/* Launches the kernels that the plan names. */
#include "core/array.h"
#include "core/error.h"
#include "device/memory.h"
#include "divide/divide.h"
#include "qr/blocked_memory.h"
#include "svd/memory.h"
#include "svd/run.h"

static shoal_status run_lanes(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan) {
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
    return launch(context, &spec, job, CEIL_DIV(job->batch.count, plan.threads));
}

/* A kernel, and how many matrices a block of it takes. */
typedef struct {
    kernel_spec spec;
    int teams;
} stage;

static stage reducing_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, reducing_plan plan) {
    const svd_form form = job->form;
    const int threads = MAX(plan.team_threads, gpu->warp), teams = threads / plan.team_threads;
    const i64 elements =
        plan.on_chip ? team_elements(form.rows, form.n, plan.column_lanes, plan.team_threads) : 0;
    return (stage){{"svd/gpu_reduce.c",
                    threads,
                    WARP_ROOM_BYTES + (int)(teams * elements * type_size(type)),
                    blocks_that_fit(type == SHOAL_C128 ? 96 : 64, threads / gpu->warp),
                    job->batch.dims,
                    {{"TYPE", (int)type},
                     {"ROWS", plan.on_chip ? form.rows : 0},
                     {"ORDER", plan.on_chip ? form.n : 0},
                     {"VECTORS", has_vectors(form)},
                     {"A_LAYOUT", form.a_layout & COLUMN_MAJOR},
                     {"TEAM_THREADS", plan.team_threads},
                     {"COLUMN_LANES", plan.column_lanes}}},
                   teams};
}

static stage side_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, int side,
                        team_plan team) {
    const svd_form form = job->form;
    if (!team.threads)
        return (stage){{"svd/gpu_side_blocked.c",
                        PANEL_THREADS,
                        reflecting_bytes(type_size(type)),
                        2,
                        job->batch.dims,
                        {{"TYPE", (int)type}}},
                       1};
    const int rows = side_rows(form, side), columns = side_columns(form, side);
    return (stage){{"svd/gpu_side_team.c",
                    team.threads,
                    side_team_bytes(gpu, type_size(type), form, side, team.shape),
                    team.resident_blocks,
                    job->batch.dims,
                    {{"TYPE", (int)type},
                     {"SIDE", side},
                     {"ROWS", rows},
                     {"COLUMNS", columns},
                     {"ORDER", form.n},
                     {"PHASES", form.task == DECOMPOSE},
                     {"LEADS", form.task == DECOMPOSE && side == side_of_w(form)},
                     {"SIDE_LAYOUT", form.side_layouts[side]},
                     {"ROW_LANES", team.shape.row_lanes},
                     {"COLUMN_LANES", team.shape.column_lanes},
                     {"STAGE", team.shape.stage}}},
                   grid_teams(team.shape, gpu->warp)};
}

static stage solving_stage(const gpu_device *gpu, shoal_type type, const svd_job *job) {
    const i64 columns = job->form.task == PSEUDO_INVERT ? job->form.n : MAX(job->right_hand_sides, 1);
    const int threads = job->form.n > 32 || job->form.rows > 512 / columns ? 256 : gpu->warp;
    return (stage){{"svd/gpu_solve.c",
                    threads,
                    0,
                    blocks_that_fit(64, threads / gpu->warp),
                    job->batch.dims,
                    {{"TYPE", (int)type}, {"TASK", job->form.task}}},
                   1};
}

static shoal_status launch_stage(const shoal_context *context, stage s, const svd_job *job) {
    return launch(context, &s.spec, job, CEIL_DIV(job->part.count, s.teams));
}

static bool keeps_sides(svd_form form) { return form.task > DECOMPOSE; }

static i64 side_bytes(svd_form form, int side, int size) {
    return keeps_sides(form) ? (i64)side_rows(form, side) * form.n * size : 0;
}

/* Makes a side that nobody asked for packed and column-major, with the part's first matrix at `scratch`. */
static void keep_side(svd_job *job, int side, int size, char *scratch) {
    const i64 bytes = side_bytes(job->form, side, size);
    operand *kept = &job->sides[side];
    *kept = (operand){scratch - job->part.first * bytes, size, (i64)side_rows(job->form, side) * size, {0}};
    i64 step = bytes;
    for (int d = job->batch.dims - 1; d >= 0; step *= job->batch.extent[d--]) kept->batch_step[d] = step;
    job->form.side_layouts[side] = COLUMN_MAJOR | PACKED;
}

static shoal_status run_part(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan,
                             const divider *divide, divide_job *dividing) {
    const gpu_device *gpu = context->gpu;
    const svd_form form = job->form;
    dividing->first = job->part.first;
    dividing->count = job->part.count;
    dividing->vectors[RIGHT] = job->sides[SHORT_SIDE];
    dividing->vectors[LEFT] = job->sides[LONG_SIDE];
    TRY(launch_stage(context, reducing_stage(gpu, type, job, plan.reducing), job));
    if (form.n > 0) TRY(launch_divider(context, divide, dividing));
    for (int turn = 0; has_vectors(form) && turn < 2; turn++) {
        const int side = job->part.side = turn ? side_of_u(form) : side_of_w(form);
        TRY(launch_stage(context, side_stage(gpu, type, job, side, plan.reflecting[side]), job));
    }
    return keeps_sides(form) ? launch_stage(context, solving_stage(gpu, type, job), job) : SHOAL_OK;
}

static shoal_status run_stages(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan) {
    const svd_form form = job->form;
    const int size = type_size(type);
    divide_job dividing = {job->batch, job->values, .info = job->info, form.n};
    const divider divide = divider_for(context->gpu, type, &dividing, true, has_vectors(form));
    /* For each matrix, in the order in which they lie, which keeps each aligned. */
    enum { MERGES, REFLECTORS, SIDES, DIAGONALS = SIDES + 2, ROOMS };
    const i64 bytes[ROOMS] = {
        divide.scratch_bytes,
        has_vectors(form) || !plan.reducing.on_chip ? reducing_elements(form.rows, form.n) * size : 0,
        side_bytes(form, LONG_SIDE, size), side_bytes(form, SHORT_SIDE, size),
        2 * (i64)form.n * type_size(real_type(type))};
    i64 starts[ROOMS + 1] = {0};
    for (int room = 0; room < ROOMS; room++) starts[room + 1] = starts[room] + bytes[room];
    const i64 most = part_within_cap(job->batch.count, starts[ROOMS]), total = MAX(most * starts[ROOMS], 16);
    void *scratch = NULL;
    TRY(acquire_scratch(context, total, &scratch));
    dividing.merges = scratch;
    job->part.reflectors = dividing.merges + most * starts[REFLECTORS];
    job->part.diagonals = dividing.diagonals = dividing.merges + most * starts[DIAGONALS];
    shoal_status status = SHOAL_OK;
    for (job->part.first = 0; status == SHOAL_OK && job->part.first < job->batch.count;
         job->part.first += most) {
        job->part.count = MIN(most, job->batch.count - job->part.first);
        for (int side = 0; keeps_sides(form) && side < 2; side++)
            keep_side(job, side, size, dividing.merges + most * starts[SIDES + side]);
        status = run_part(context, type, job, plan, &divide, &dividing);
    }
    const shoal_status released = release_scratch(context, scratch, total);
    return status == SHOAL_OK ? released : status;
}

shoal_status run_svd_on_gpu(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan) {
    return (plan.regime == LANE ? run_lanes : run_stages)(context, type, job, plan);
}
