/* CPU kernel: the lane regime for packed squares, unrolled for the sizes at which loops would cost more than
   their arithmetic. Other sizes, and a last partial group, go to the general kernel, which gives the same
   bits. */
#define SIMD_LANES
#define FIXED_SIZES
#define MOST_FIXED_SIZE (IS_COMPLEX || VECTOR_BYTES == 16 ? 4 : 8)
#include "kernel/fixed_sizes.h"
#include "qr/cpu.h"
#include "qr/lane.h"

INLINE i64 run_size(const void *work, int n, i64 first, i64 count) {
    qr_job job = *(const qr_job *)work; /* a copy, which no store can be thought to change */
    job.form.rows = job.form.columns = job.form.q_columns = n;
    prefetcher ahead = {0};
    i64 done = 0;
    for (; done + LANES <= count; done += LANES) {
        scalar a[MOST_FIXED_SIZE * MOST_FIXED_SIZE], q[MOST_FIXED_SIZE * MOST_FIXED_SIZE] = {0};
        scalar tau[MOST_FIXED_SIZE];
        const holding h = {make_view(a, n, 1), make_view(q, n, 1), tau};
        const group g = {&job.batch, first + done, LANES};
        run_lanes(&job, job.form, g, h, &ahead);
    }
    return done;
}

void CPU_KERNEL(qr_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_whole_groups(job, ((const qr_job *)job)->form.rows, first, count);
    CPU_KERNEL(qr_lanes)(job, first + done, count - done, scratch);
}
