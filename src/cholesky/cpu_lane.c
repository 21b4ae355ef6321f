/* CPU kernel: a SIMD lane holds a matrix, in scratch that stays in cache. */
#define SIMD_LANES
#include "cholesky/cpu.h"
#include "cholesky/lane.h"

void CPU_KERNEL(cholesky_lanes)(const void *work, i64 first, i64 count, void *scratch) {
    const cholesky_job job =
        *(const cholesky_job *)work; /* a copy, which no store can be thought to change */
    const cholesky_memory memory = lane_memory_of(job.form, PARTS);
    scalar *elements = scratch;
    const holding h = {make_view(elements, memory.step, 1),
                       make_view(elements + memory.x_at, job.form.chunk, 1),
                       (divisor *)(elements + memory.divisors_at)};
    if (count) memset(elements, 0, memory.x_at * sizeof(scalar)); /* junk could be subnormal, and slow */
    prefetcher ahead = {0};
    for (i64 done = 0; done < count; done += LANES) {
        const group g = {&job.batch, first + done, (int)MIN(LANES, count - done)};
        run_lanes(&job, job.form, g, h, &ahead);
    }
}
