/* Runs the CPU kernel that the plan names. */
#include "qr/cpu.h"

#include "device/cpu_regime.h"
#include "qr/plan.h"
#include "qr/run.h"

/* Whether the matrices are square and every operand is one run of memory. */
static bool is_packed(const qr_job *job) {
    const qr_form form = job->form;
    int common = form.a_layout;
    if (job->tau.data) common &= form.tau_layout;
    if (job->r.data) common &= form.r_layout;
    if (job->q.data) common &= form.q_layout;
    if (job->info.data) common &= layout_of(&job->batch, &job->info, 1, 1, sizeof(int));
    return (common & PACKED) && form.columns == form.rows;
}

shoal_status run_qr_on_cpu(const shoal_context *context, shoal_type type, qr_job *job) {
    static cpu_kernel *const lanes[] = {CPU_BUILDS(qr_lanes)}, *const packed[] = {CPU_BUILDS(qr_packed)},
                             *const lapack[] = {CPU_BUILDS(qr_lapack)};
    const qr_form form = job->form;
    const int size = type_size(type), parts = size / type_size(real_type(type));
    const double bytes = (double)form.rows * widest(form) * size;
    cpu_work work = {.job = job,
                     .count = job->batch.count,
                     .cost = 1 + bytes * (8 + reflector_count(form)) / 50,
                     .shortest_side = reflector_count(form)};
    if (plan_qr_for_cpu(type, form, job->batch.count) == LANE)
        return run_in_lanes(context, work, type, is_packed(job) ? packed : lanes,
                            lane_memory_of(form, parts).elements);
    return run_in_lapack(context, work, type, lapack, lapack_memory_of(form).elements);
}
