/* Runs the CPU kernel that the plan names. */
#include "cholesky/cpu.h"

#include "cholesky/run.h"
#include "device/cpu_regime.h"

/* Whether every operand is one run of memory, with at most one right-hand side. */
static bool is_packed(const cholesky_job *job) {
    int common = job->form.a_layout & job->form.result_layout;
    if (job->form.task != FACTOR) common &= job->right_hand_sides == 1 ? job->form.b_layout : 0;
    if (job->info.data) common &= layout_of(&job->batch, &job->info, 1, 1, sizeof(int));
    return common & PACKED;
}

shoal_status run_cholesky_on_cpu(const shoal_context *context, shoal_type type, cholesky_job *job,
                                 cholesky_plan plan) {
    static cpu_kernel *const lanes[] = {CPU_BUILDS(cholesky_lanes)},
                             *const packed[] = {CPU_BUILDS(cholesky_packed)},
                             *const lapack[] = {CPU_BUILDS(cholesky_lapack)};
    const cholesky_form form = job->form;
    const int size = type_size(type), parts = size / type_size(real_type(type));
    const double bytes = (double)form.n * (form.n + 4 * (double)job->right_hand_sides) * size;
    cpu_work work = {.job = job,
                     .count = job->batch.count,
                     .cost = 1 + bytes * (16.0 + form.n) / 200,
                     .shortest_side = form.n};
    if (plan.regime == LANE)
        return run_in_lanes(context, work, type, is_packed(job) ? packed : lanes,
                            lane_memory_of(form, parts).elements);
    return run_in_lapack(context, work, type, lapack, lapack_memory_of(form).elements);
}
