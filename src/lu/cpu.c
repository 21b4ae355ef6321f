/* Runs the CPU kernel that the plan names. */
#include "lu/cpu.h"

#include "core/array.h"
#include "core/error.h"
#include "device/openblas.h"
#include "lu/plan.h"
#include "lu/run.h"

enum { LANE_CHUNK = 16, LAPACK_CHUNK = 256 };

/* Notes the layouts, and tells whether the matrices are square and every operand is one run of memory. */
static bool is_packed(lu_job *job, shoal_type type) {
    lu_form *form = &job->form;
    const batch_shape *batch = &job->batch;
    const int size = type_size(type), n = form->rows;
    const i64 width = has_right_hand_sides(*form) ? job->right_hand_sides : n;
    form->a_layout = layout_of(batch, &job->a, n, n, size);
    form->b_layout = layout_of(batch, &job->b, n, width, size);
    form->result_layout = is_determinant(*form) ? layout_of(batch, &job->result, 1, 1, size)
                                                : layout_of(batch, &job->result, n, width, size);
    int common = form->a_layout & form->result_layout;
    if (job->b.data) common &= form->b_layout;
    if (job->pivots.data) common &= layout_of(batch, &job->pivots, n, 1, sizeof(int));
    if (job->logarithm.data) common &= layout_of(batch, &job->logarithm, 1, 1, type_size(real_type(type)));
    if (job->info.data) common &= layout_of(batch, &job->info, 1, 1, sizeof(int));
    return (common & PACKED) && form->columns == n;
}

static shoal_status run_regime(const shoal_context *context, shoal_type type, lu_job *job, regime regime) {
    static cpu_kernel *const lanes[] = {CPU_BUILDS(lu_lanes)}, *const packed[] = {CPU_BUILDS(lu_packed)},
                             *const lapack[] = {CPU_BUILDS(lu_lapack)};
    const int size = type_size(type), parts = size / type_size(real_type(type));
    lu_form *form = &job->form;
    form->chunk = (int)MIN(job->right_hand_sides, regime == LANE ? LANE_CHUNK : LAPACK_CHUNK);
    const double elements = (double)form->rows * ((double)form->columns + (double)job->right_hand_sides);
    cpu_work work = {.job = job,
                     .count = job->batch.count,
                     .cost = 1 + elements * size * (8 + step_count(*form)) / 100,
                     .shortest_side = step_count(*form)};
    if (regime == LANE) {
        work.kernel = (is_packed(job, type) ? packed : lanes)[cpu_build(type)];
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
    const i64 wanted = (i64)allowed_threads(context) * (regime == LANE ? cpu_lanes(type) : 2);
    lu_job spans;
    if (split_right_hand_sides(job, wanted, least, &spans)) TRY(run_regime(context, type, &spans, regime));
    return is_idle(job) ? SHOAL_OK : run_regime(context, type, job, regime);
}
