/* CPU kernel: the lane regime for packed squares, unrolled for the sizes at which loops would cost more than
   their arithmetic. Other sizes, and a last partial group, go to the general kernel, which gives the same
   bits. */
#define SIMD_LANES
#define FIXED_SIZES
#define MOST_FIXED_SIZE (IS_COMPLEX || VECTOR_BYTES == 16 ? 4 : 8)
#include "qr/cpu.h"
#include "qr/lane.h"

INLINE i64 run_size(const qr_job *shared, int n, i64 first, i64 count) {
    if (n > MOST_FIXED_SIZE) return 0;
    qr_job job = *shared; /* a copy, which no store can be thought to change */
    job.form.rows = job.form.columns = job.form.q_columns = n;
    i64 done = 0;
    for (; done + LANES <= count; done += LANES) {
        scalar a[MOST_FIXED_SIZE * MOST_FIXED_SIZE], q[MOST_FIXED_SIZE * MOST_FIXED_SIZE] = {0};
        scalar tau[MOST_FIXED_SIZE];
        const holding h = {make_view(a, n, 1), make_view(q, n, 1), tau};
        const group g = {&job.batch, first + done, LANES};
        run_lanes(&job, job.form, g, h);
    }
    return done;
}

static i64 run_whole_groups(const qr_job *job, i64 first, i64 count) {
    switch (job->form.rows) {
    case 2: return run_size(job, 2, first, count);
    case 3: return run_size(job, 3, first, count);
    case 4: return run_size(job, 4, first, count);
    case 5: return run_size(job, 5, first, count);
    case 6: return run_size(job, 6, first, count);
    case 7: return run_size(job, 7, first, count);
    case 8: return run_size(job, 8, first, count);
    default: return 0;
    }
}

void CPU_KERNEL(qr_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_whole_groups(job, first, count);
    CPU_KERNEL(qr_lanes)(job, first + done, count - done, scratch);
}
