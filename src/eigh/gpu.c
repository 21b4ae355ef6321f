/* Launches the kernels that the plan names. */
#include "core/array.h"
#include "core/error.h"
#include "device/launch.h"
#include "device/memory.h"
#include "divide/divide.h"
#include "eigh/memory.h"
#include "eigh/plan.h"
#include "eigh/run.h"

/* `form` has only what the kernel is compiled for, so that the rest makes no new kernels. */
static kernel_spec spec_of(const char *file, shoal_type type, const eigh_job *job, eigh_form form,
                           block_plan block, grid team, i64 shared_bytes) {
    return (kernel_spec){
        .file = file,
        .threads = block.threads,
        .shared_bytes = (int)shared_bytes,
        .resident_blocks = block.resident_blocks,
        .batch_dims = job->batch.dims,
        .constants = {{"TYPE", (int)type},
                      {"ROWS", form.n},
                      {"METHOD", form.method},
                      {"VECTORS", form.vectors},
                      {"A_LAYOUT", form.a_layout},
                      {"VALUES_LAYOUT", form.values_layout},
                      {"VECTORS_LAYOUT", form.vectors_layout},
                      {"ROW_LANES", team.row_lanes},
                      {"COLUMN_LANES", team.column_lanes},
                      {"STAGE", team.stage}},
    };
}

static shoal_status run_jacobi(const shoal_context *context, shoal_type type, eigh_job *job,
                               block_plan plan) {
    const i64 bytes = jacobi_bytes(job->form.n, job->form.vectors, type_size(type));
    const kernel_spec spec =
        spec_of("eigh/gpu_jacobi.c", type, job,
                (eigh_form){plan.on_chip ? job->form.n : 0, .vectors = job->form.vectors}, plan, (grid){0},
                WARP_ROOM_BYTES + (plan.on_chip ? bytes : 0));
    job->workers.scratch_bytes = plan.on_chip ? 0 : bytes;
    return launch_crew(context, &spec, job, job->batch.count, &job->workers);
}

/* The kernels of tridiagonal form. A block of the first or the last takes `teams` matrices. */
typedef struct {
    kernel_spec reduce, vectors;
    divider divide;
    int teams;
    i64 reflector_bytes; /* of scratch, for such a block */
} stages;

static void choose_reflecting(const gpu_device *gpu, shoal_type type, const eigh_job *job, eigh_plan plan,
                              stages *s) {
    const eigh_form form = job->form;
    const int size = type_size(type);
    const block_plan reducing = {plan.reducing.threads, plan.reducing.resident_blocks, false};
    const block_plan reflecting = {plan.reflecting.threads, plan.reflecting.resident_blocks, false};
    const grid team = plan.reducing.shape;
    const int bytes = eigh_team_bytes(gpu, size, form, team);
    s->reduce = spec_of("eigh/gpu_reduce_team.c", type, job,
                        (eigh_form){form.n, .vectors = form.vectors, .a_layout = form.a_layout}, reducing,
                        team, bytes);
    s->vectors = spec_of("eigh/gpu_vectors_team.c", type, job,
                         (eigh_form){form.n, .vectors_layout = form.vectors_layout}, reflecting, team, bytes);
    s->teams = grid_teams(team, gpu->warp);
    s->reflector_bytes = form.vectors ? lines_bytes(team, gpu->warp, form.n, size, form.n) : 0;
}

static shoal_status run_parts(const shoal_context *context, eigh_job *job, divide_job *dividing,
                              const stages *s, i64 most) {
    relay *part = &job->part;
    for (part->first = 0; part->first < job->batch.count; part->first += most) {
        dividing->first = part->first;
        dividing->count = part->count = MIN(most, job->batch.count - part->first);
        TRY(launch(context, &s->reduce, job, CEIL_DIV(part->count, s->teams)));
        TRY(launch_divider(context, &s->divide, dividing));
        if (job->form.vectors) TRY(launch(context, &s->vectors, job, CEIL_DIV(part->count, s->teams)));
    }
    return SHOAL_OK;
}

static shoal_status run_teams(const shoal_context *context, shoal_type type, eigh_job *job, eigh_plan plan) {
    divide_job dividing = {job->batch, job->values, {job->vectors}, job->info, .n = job->form.n};
    if (job->form.vectors_layout & PACKED) {
        /* Teams take the real vectors by rows, which is faster, whichever way the results lie. */
        dividing.vectors[0].row_step = (i64)job->form.n * type_size(type);
        dividing.vectors[0].column_step = type_size(type);
    }
    stages s = {.divide =
                    divider_for(context->gpu, type, job->form.n, job->batch.dims, false, job->form.vectors)};
    choose_reflecting(context->gpu, type, job, plan, &s);
    const i64 diagonal_bytes = ROUND_UP((i64)s.teams * 2 * job->form.n * type_size(real_type(type)), 16);
    const i64 each = s.reflector_bytes + s.teams * s.divide.scratch_bytes + diagonal_bytes;
    const i64 blocks = part_within(SCRATCH_CAP, CEIL_DIV(job->batch.count, s.teams), each);
    void *scratch = nullptr;
    TRY(acquire_scratch(context, blocks * each, &scratch));
    job->part = (relay){.reflectors = scratch, .reflector_bytes = s.reflector_bytes};
    dividing.merges = job->part.reflectors + blocks * s.reflector_bytes;
    dividing.diagonals = job->part.diagonals = dividing.merges + blocks * s.teams * s.divide.scratch_bytes;
    const shoal_status status = run_parts(context, job, &dividing, &s, blocks * s.teams);
    const shoal_status released = release_scratch(context, scratch, blocks * each);
    return status == SHOAL_OK ? released : status;
}

shoal_status run_eigh_on_gpu(const shoal_context *context, shoal_type type, eigh_job *job) {
    const eigh_form form = job->form;
    const eigh_plan plan = plan_eigh_for_gpu(context->gpu, type, form);
    if (plan.regime == LANE) {
        const kernel_spec spec = spec_of("eigh/gpu_lane.c", type, job, form, plan.main, (grid){0},
                                         lane_tile_bytes(plan.main.threads, form.n, form.n, type_size(type)));
        return launch(context, &spec, job, CEIL_DIV(job->batch.count, plan.main.threads));
    }
    if (form.method == JACOBI) return run_jacobi(context, type, job, plan.main);
    return plan.regime == TEAM ? run_teams(context, type, job, plan) : run_eigh_blocked(context, type, job);
}
