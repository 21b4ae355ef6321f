/* CPU kernel: a SIMD lane holds a matrix, in scratch that stays in cache. */
#define SIMD_LANES
#include "svd/lane.h"
#include "svd/scratch_holding.h"

void CPU_KERNEL(svd_lanes)(const void *work, i64 first, i64 count, void *scratch) {
    const svd_job *job = work;
    const holding h = holding_in(scratch, lane_memory_of(job->form, PARTS), job->form);
    for (i64 done = 0; done < count; done += LANES) {
        const group g = {&job->batch, first + done, (int)MIN(LANES, count - done)};
        run_lanes(job, job->form, g, &h, 1);
    }
}
