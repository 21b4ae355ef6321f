/* CPU kernel: the lane regime for packed squares, unrolled for the sizes at which loops would cost more than
   their arithmetic. Other sizes, and a last partial group, go to the general kernel, which gives the same
   bits. */
#define SIMD_LANES
#define FIXED_SIZES
#define MOST_FIXED_SIZE (IS_COMPLEX || VECTOR_BYTES == 16 ? 4 : 8)
#include "lu/cpu.h"
#include "lu/lane.h"

INLINE i64 run_size(const lu_job *shared, int n, int right_hand_sides, i64 first, i64 count) {
    if (n > MOST_FIXED_SIZE) return 0;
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

static i64 run_whole_groups(const lu_job *job, i64 first, i64 count) {
    if (job->form.task == SOLVE && job->right_hand_sides == job->form.rows) {
        if (job->form.rows == 2) return run_size(job, 2, 2, first, count);
        if (job->form.rows == 3) return run_size(job, 3, 3, first, count);
        if (job->form.rows == 4) return run_size(job, 4, 4, first, count);
    }
    if (has_right_hand_sides(job->form) && job->right_hand_sides != 1) return 0;
    switch (job->form.rows) {
    case 2: return run_size(job, 2, 1, first, count);
    case 3: return run_size(job, 3, 1, first, count);
    case 4: return run_size(job, 4, 1, first, count);
    case 5: return run_size(job, 5, 1, first, count);
    case 6: return run_size(job, 6, 1, first, count);
    case 7: return run_size(job, 7, 1, first, count);
    case 8: return run_size(job, 8, 1, first, count);
    default: return 0;
    }
}

void CPU_KERNEL(lu_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_whole_groups(job, first, count);
    CPU_KERNEL(lu_lanes)(job, first + done, count - done, scratch);
}
