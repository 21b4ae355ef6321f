/* CPU kernel: the lane regime for decomposing packed squares, unrolled for the smallest sizes. Other sizes,
   and a last partial group, go to the general kernel, which gives the same bits. */
#define SIMD_LANES
#define FIXED_SIZES
#define MOST_FIXED_SIZE 4
#include "kernel/fixed_sizes.h"
#include "svd/cpu.h"
#include "svd/lane.h"

typedef struct {
    scalar a[MOST_FIXED_SIZE * MOST_FIXED_SIZE], sides[2][MOST_FIXED_SIZE * MOST_FIXED_SIZE],
        tau[2][MOST_FIXED_SIZE];
    real d[MOST_FIXED_SIZE], e[MOST_FIXED_SIZE];
} registers;

INLINE holding holding_in(registers *r, int n) {
    return (holding){make_view(r->a, n, 1),
                     {make_view(r->sides[0], n, 1), make_view(r->sides[1], n, 1)},
                     r->d,
                     r->e,
                     .tau = {r->tau[0], r->tau[1]}};
}

INLINE i64 run_size(const void *work, int n, i64 first, i64 count) {
    if (IS_COMPLEX || VECTOR_BYTES == 16) return 0; /* too few registers to gain */
    svd_job job = *(const svd_job *)work;           /* a copy, which no store can be thought to change */
    job.form.rows = job.form.n = job.form.long_columns = n;
    job.form.task = has_vectors(job.form) ? DECOMPOSE : VALUES_ALONE; /* says what is so, to spare code */
    job.form.wide = false;
    job.rank.data = nullptr;
    const int groups = n > 2 && VECTOR_REGISTERS == 32 ? MOST_GROUPS : 1;
    registers one = {0}, two = {0};
    const holding h[MOST_GROUPS] = {holding_in(&one, n), holding_in(&two, n)};
    i64 done = 0;
    for (; done + groups * LANES <= count; done += groups * LANES)
        run_lanes(&job, job.form, (group){&job.batch, first + done, LANES}, h, groups);
    return done;
}

void CPU_KERNEL(svd_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_whole_groups(job, ((const svd_job *)job)->form.n, first, count);
    CPU_KERNEL(svd_lanes)(job, first + done, count - done, scratch);
}
