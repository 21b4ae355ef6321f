/* Runs the CPU kernel that the plan names. */
#include "eigh/cpu.h"

#include "device/cpu_regime.h"
#include "eigh/plan.h"
#include "eigh/run.h"

static bool is_packed(const eigh_job *job) {
    int common = job->form.a_layout & job->form.values_layout;
    if (job->form.vectors) common &= job->form.vectors_layout;
    if (job->info.data) common &= layout_of(&job->batch, &job->info, 1, 1, sizeof(int));
    return common & PACKED;
}

shoal_status run_eigh_on_cpu(const shoal_context *context, shoal_type type, eigh_job *job) {
    static cpu_kernel *const lanes[] = {CPU_BUILDS(eigh_lanes)}, *const packed[] = {CPU_BUILDS(eigh_packed)},
                             *const single[] = {CPU_BUILDS(eigh_single)};
    const eigh_form form = job->form;
    const int size = type_size(type), parts = size / type_size(real_type(type));
    const double bytes = (double)form.n * form.n * size;
    cpu_work work = {.job = job,
                     .count = job->batch.count,
                     .cost = 1 + bytes * (16 + form.n) / 25,
                     .shortest_side = form.n};
    if (plan_eigh_for_cpu(type, form, job->batch.count) == LANE)
        return run_in_lanes(context, work, type, is_packed(job) ? packed : lanes,
                            lane_memory_of(form, parts).elements);
    const i64 elements = single_memory_of(form, parts).elements;
    if (form.method != JACOBI) return run_in_lapack(context, work, type, single, elements);
    work = in_groups_of(1, work, type, single, elements);
    return run_on_cpu(context, &work);
}
