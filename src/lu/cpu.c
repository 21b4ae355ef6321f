/* Runs the CPU kernel that the plan names. */
#include "lu/cpu.h"

#include "core/array.h"
#include "core/error.h"
#include "device/openblas.h"
#include "lu/plan.h"
#include "lu/run.h"

enum { LANE_CHUNK = 16, LAPACK_CHUNK = 256, PIECES_TO_FILL_THE_CORES = 1024 };

static shoal_status run_regime(const shoal_context *context, shoal_type type, lu_job *job, regime regime) {
    static cpu_kernel *const lanes[] = {CPU_BUILDS(lu_lanes)}, *const lapack[] = {CPU_BUILDS(lu_lapack)};
    const int size = type_size(type), parts = size / type_size(real_type(type));
    lu_form *form = &job->form;
    form->chunk = (int)MIN(job->right_hand_sides, regime == LANE ? LANE_CHUNK : LAPACK_CHUNK);
    const double elements = (double)form->rows * ((double)form->columns + (double)job->right_hand_sides);
    cpu_work work = {.job = job, .count = job->batch.count, .cost = 1 + elements * size * (8 + step_count(*form)) / 100};
    if (regime == LANE) {
        work.kernel = lanes[cpu_build(type)];
        work.grain = cpu_lanes(type);
        work.scratch_bytes = lane_memory_of(*form, parts).vectors * work.grain * (size / parts);
        return run_on_cpu(context, &work);
    }
    work.kernel = lapack[cpu_build(type)];
    work.grain = 1;
    work.scratch_bytes = lapack_memory_of(*form).elements * size;
    return run_with_openblas(context, work);
}

shoal_status run_lu_on_cpu(const shoal_context *context, shoal_type type, lu_job *job) {
    const regime regime = plan_for_cpu(type, job->form, job->batch.count, job->right_hand_sides);
    const i64 least = regime == LANE ? LANE_CHUNK : MAX(LAPACK_CHUNK, 4 * (i64)job->form.rows);
    lu_job spans;
    if (split_right_hand_sides(job, PIECES_TO_FILL_THE_CORES, least, &spans)) TRY(run_regime(context, type, &spans, regime));
    return run_regime(context, type, job, regime);
}
