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
    const int groups = n > 2 && !IS_COMPLEX && VECTOR_REGISTERS == 32 ? MOST_GROUPS : 1;
    struct {
        scalar a[MOST_FIXED_SIZE * MOST_FIXED_SIZE], z[MOST_FIXED_SIZE * MOST_FIXED_SIZE],
            tau[MOST_FIXED_SIZE];
        real d[MOST_FIXED_SIZE], e[MOST_FIXED_SIZE];
    } one = {0}, two = {0};
    const holding h[MOST_GROUPS] = {{make_view(one.a, n, 1), make_view(one.z, n, 1), one.d, one.e, one.tau},
                                    {make_view(two.a, n, 1), make_view(two.z, n, 1), two.d, two.e, two.tau}};
    i64 done = 0;
    for (; done + groups * LANES <= count; done += groups * LANES)
        run_lanes(&job, job.form, (group){&job.batch, first + done, LANES}, h, groups);
    return done;
}

void CPU_KERNEL(eigh_packed)(const void *job, i64 first, i64 count, void *scratch) {
    const i64 done = run_whole_groups(job, ((const eigh_job *)job)->form.n, first, count);
    CPU_KERNEL(eigh_lanes)(job, first + done, count - done, scratch);
}
