/* CPU kernel: the lane regime for packed matrices, unrolled for the smallest sizes. Other sizes, and a last
   partial group, go to the general kernel, which gives the same bits. */
#define SIMD_LANES
#define FIXED_SIZES
#define MOST_FIXED_SIZE (IS_COMPLEX || VECTOR_BYTES == 16 ? 4 : 6)
#include "cholesky/cpu.h"
#include "cholesky/lane.h"
#include "kernel/fixed_sizes.h"

INLINE i64 run_size(const void *work, int n, i64 first, i64 count) {
    cholesky_job job = *(const cholesky_job *)work; /* a copy, which no store can be thought to change */
    job.form.n = n;
    job.right_hand_sides = job.form.chunk = 1;
    prefetcher ahead = {0};
    i64 done = 0;
    for (; done + LANES <= count; done += LANES) {
        scalar a[MOST_FIXED_SIZE * MOST_FIXED_SIZE], x[MOST_FIXED_SIZE];
        divisor by[MOST_FIXED_SIZE] = {0};
        const holding h = {make_view(a, n, 1), make_view(x, 1, 1), by};
        run_lanes(&job, job.form, (group){&job.batch, first + done, LANES}, h, &ahead);
    }
    return done;
}

void CPU_KERNEL(cholesky_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_whole_groups(job, ((const cholesky_job *)job)->form.n, first, count);
    CPU_KERNEL(cholesky_lanes)(job, first + done, count - done, scratch);
}
