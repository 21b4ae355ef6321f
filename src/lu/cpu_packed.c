/* CPU kernel: the lane regime for packed squares, unrolled for the sizes at which loops would cost more than
   their arithmetic. Other sizes, and a last partial group, go to the general kernel, which gives the same
   bits. */
#define SIMD_LANES
#define FIXED_SIZES
#define MOST_FIXED_SIZE (IS_COMPLEX || VECTOR_BYTES == 16 ? 4 : 8)
#include "kernel/fixed_sizes.h"
#include "lu/cpu.h"
#include "lu/lane.h"

INLINE i64 run_shape(const lu_job *shared, int n, int right_hand_sides, i64 first, i64 count) {
    lu_job job = *shared; /* a copy, which no store can be thought to change */
    job.form.rows = job.form.columns = n;
    job.right_hand_sides = job.form.chunk = right_hand_sides;
    if (right_hand_sides > 1) { /* says what is so, to spare the code for other tasks */
        job.form.task = SOLVE;
        job.form.steps = with_factors();
    }
    i64 done = 0;
    for (; done + LANES <= count; done += LANES) {
        scalar a[MOST_FIXED_SIZE * MOST_FIXED_SIZE], x[MOST_FIXED_SIZE * MOST_FIXED_SIZE];
        integer pivots[MOST_FIXED_SIZE] = {0};
        divisor by[MOST_FIXED_SIZE] = {0};
        const holding h = {make_view(a, n, 1), make_view(x, n, 1), pivots, by};
        const group g = {&job.batch, first + done, LANES};
        run_lanes(&job, job.form, g, h);
    }
    return done;
}

INLINE i64 run_size(const void *work, int n, i64 first, i64 count) {
    return run_shape(work, n, 1, first, count);
}

static i64 run_unrolled(const lu_job *job, i64 first, i64 count) {
    if (job->form.task == SOLVE && job->right_hand_sides == job->form.rows) {
        if (job->form.rows == 2) return run_shape(job, 2, 2, first, count);
        if (job->form.rows == 3) return run_shape(job, 3, 3, first, count);
        if (job->form.rows == 4) return run_shape(job, 4, 4, first, count);
    }
    if (has_right_hand_sides(job->form) && job->right_hand_sides != 1) return 0;
    return run_whole_groups(job, job->form.rows, first, count);
}

void CPU_KERNEL(lu_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_unrolled(job, first, count);
    CPU_KERNEL(lu_lanes)(job, first + done, count - done, scratch);
}
