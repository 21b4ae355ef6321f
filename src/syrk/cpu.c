/* Runs the CPU kernel that the plan names. */
#include "syrk/cpu.h"

#include "core/array.h"
#include "syrk/plan.h"
#include "syrk/run.h"

shoal_status run_syrk_on_cpu(const shoal_context *context, shoal_type type, syrk_job *job) {
    static cpu_kernel *const lanes[] = {CPU_BUILDS(syrk_lanes)}, *const tiles[] = {CPU_BUILDS(syrk_tiles)};
    const syrk_cpu_plan plan = plan_syrk_for_cpu(type, job, allowed_threads(context));
    const int size = type_size(type), width = cpu_lanes(type);
    job->form.depth = plan.depth;
    job->tile = plan.tile;
    const i64 pieces = plan.in_lanes ? 1 : triangle_count(CEIL_DIV(job->n, plan.tile));
    const double cost = 1 + (double)job->n * job->n * size * (64.0 + job->k) / 800;
    const cpu_work work = {
        .kernel = (plan.in_lanes ? lanes : tiles)[cpu_build(type)],
        .job = job,
        .count = job->batch.count * pieces,
        .grain = plan.in_lanes ? width : 1,
        .cost = cost / (double)pieces,
        .scratch_bytes = (plan.in_lanes ? lane_memory_of(job).scalars : tile_memory_of(job, width).scalars) *
                         width * size};
    return run_on_cpu(context, &work);
}
