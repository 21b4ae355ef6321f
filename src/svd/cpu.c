/* Runs the CPU kernel that the plan names. */
#include "svd/cpu.h"

#include "device/cpu_regime.h"
#include "svd/run.h"

/* Whether the job only decomposes squares, and every operand is one run of memory. */
static bool is_packed(const svd_job *job) {
    const svd_form form = job->form;
    int common = form.a_layout & form.values_layout;
    if (has_vectors(form)) common &= form.side_layouts[LONG_SIDE] & form.side_layouts[SHORT_SIDE];
    if (job->info.data) common &= layout_of(&job->batch, &job->info, 1, 1, sizeof(int));
    return (common & PACKED) && form.rows == form.n;
}

shoal_status run_svd_on_cpu(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan) {
    static cpu_kernel *const lanes[] = {CPU_BUILDS(svd_lanes)}, *const packed[] = {CPU_BUILDS(svd_packed)},
                             *const lapack[] = {CPU_BUILDS(svd_lapack)};
    const svd_form form = job->form;
    const int size = type_size(type), parts = size / type_size(real_type(type));
    const double columns = form.long_columns + (double)job->right_hand_sides / 8;
    cpu_work work = {.job = job,
                     .count = job->batch.count,
                     .cost = 1 + columns * form.rows * size * (16.0 + form.n) / 12,
                     .shortest_side = form.n};
    if (plan.regime == LANE)
        return run_in_lanes(context, work, type, is_packed(job) ? packed : lanes,
                            lane_memory_of(form, parts).elements);
    return run_in_lapack(context, work, type, lapack, lapack_memory_of(form, parts).elements);
}
