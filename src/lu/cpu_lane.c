/* CPU kernel: a SIMD lane holds a matrix, in scratch that stays in cache. */
#define SIMD_LANES
#include "lu/cpu.h"
#include "lu/lane.h"

void CPU_KERNEL(lu_lanes)(const void *work, i64 first, i64 count, void *scratch) {
    const lu_job *job = work;
    const lu_form form = job->form;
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
