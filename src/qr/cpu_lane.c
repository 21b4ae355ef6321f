/* CPU kernel: a SIMD lane holds a matrix, in scratch that stays in cache. */
#define SIMD_LANES
#include "qr/cpu.h"
#include "qr/lane.h"

void CPU_KERNEL(qr_lanes)(const void *work, i64 first, i64 count, void *scratch) {
    const qr_job *job = work;
    const lane_memory memory = lane_memory_of(job->form, PARTS);
    scalar *elements = scratch;
    const holding h = {make_view(elements, memory.a_step, 1),
                       make_view(elements + memory.q_at, memory.q_step, 1), elements + memory.tau_at};
    prefetcher ahead = {0};
    for (i64 done = 0; done < count; done += LANES) {
        const group g = {&job->batch, first + done, (int)MIN(LANES, count - done)};
        run_lanes(job, job->form, g, h, &ahead);
    }
}
