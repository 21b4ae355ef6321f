/* CPU kernel: a SIMD lane holds a matrix, in scratch that stays in cache. */
#include "kernel/simd_lanes.h"

#include "lu/cpu.h"
#include "lu/lane.h"

INLINE void run_groups(const lu_job *job, lu_form form, i64 first, i64 count, void *scratch) {
    const lane_memory memory = lane_memory_of(form, PARTS);
    real *vectors = scratch;
    const holding h = {make_view((scalar *)vectors, memory.a_step, 1),
                       make_view((scalar *)(vectors + memory.x_at), memory.x_step, 1),
                       (integer *)(vectors + memory.pivots_at), (divisor *)(vectors + memory.divisors_at)};
    for (i64 done = 0; done < count; done += LANES) {
        const group g = {&job->batch, first + done, (int)MIN(LANES, count - done)};
        run_lanes(job, form, g, h);
    }
}

INLINE lu_form square(lu_form form, int n) {
    form.rows = form.columns = n;
    return form;
}

bool CPU_KERNEL(lu_lanes)(const void *work, i64 first, i64 count, void *scratch) {
    const lu_job *job = work;
    /* The smallest squares get constant sizes, or loops would cost more than their arithmetic. */
    switch (job->form.rows == job->form.columns ? job->form.rows : 0) {
    case 2:
        run_groups(job, square(job->form, 2), first, count, scratch);
        break;
    case 3:
        run_groups(job, square(job->form, 3), first, count, scratch);
        break;
    case 4:
        run_groups(job, square(job->form, 4), first, count, scratch);
        break;
    default:
        run_groups(job, job->form, first, count, scratch);
    }
    return true;
}
