/* CPU kernel: the lane regime for packed matrices, unrolled for the smallest sizes. Other sizes, and a last
   partial group, go to the general kernel, which gives the same bits. */
#define SIMD_LANES
#define FIXED_SIZES
#define MOST_FIXED_SIZE 4
#include "eigh/cpu.h"
#include "eigh/lane.h"
#include "kernel/fixed_sizes.h"

INLINE i64 run_size(const void *work, int n, i64 first, i64 count) {
    eigh_job job = *(const eigh_job *)work; /* a copy, which no store can be thought to change */
    job.form.n = n;
    i64 done = 0;
    for (; done + LANES <= count; done += LANES) {
        scalar a[MOST_FIXED_SIZE * MOST_FIXED_SIZE], z[MOST_FIXED_SIZE * MOST_FIXED_SIZE] = {0};
        scalar tau[MOST_FIXED_SIZE];
        real d[MOST_FIXED_SIZE], e[MOST_FIXED_SIZE];
        const holding h = {make_view(a, n, 1), make_view(z, n, 1), d, e, tau};
        const group g = {&job.batch, first + done, LANES};
        run_lanes(&job, job.form, g, h);
    }
    return done;
}

void CPU_KERNEL(eigh_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_whole_groups(job, ((const eigh_job *)job)->form.n, first, count);
    CPU_KERNEL(eigh_lanes)(job, first + done, count - done, scratch);
}
