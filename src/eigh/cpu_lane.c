/* CPU kernel: a SIMD lane holds a matrix, in scratch that stays in cache. */
#define SIMD_LANES
#include "eigh/cpu.h"
#include "eigh/lane.h"

void CPU_KERNEL(eigh_lanes)(const void *work, i64 first, i64 count, void *scratch) {
    const eigh_job *job = work;
    const lane_memory m = lane_memory_of(job->form, PARTS);
    scalar *elements = scratch;
    const holding h = {make_view(elements, m.step, 1), make_view(elements + m.z_at, 1, m.step),
                       (real *)(elements + m.d_at), (real *)(elements + m.e_at), elements + m.tau_at};
    for (i64 done = 0; done < count; done += LANES) {
        const group g = {&job->batch, first + done, (int)MIN(LANES, count - done)};
        run_lanes(job, job->form, g, &h, 1);
    }
}
