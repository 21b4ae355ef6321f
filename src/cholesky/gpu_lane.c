/* GPU kernel: a thread holds a matrix in registers. */
#include "cholesky/lane.h"

INLINE void run(const cholesky_job *job, i64 block) {
    scalar a[ROWS * ROWS], x[ROWS * CHUNK];
    divisor by[ROWS];
    const holding h = {make_view(a, ROWS, 1), make_view(x, CHUNK, 1), by};
    const cholesky_form form = {TASK, ROWS, CHUNK, A_LAYOUT, B_LAYOUT, RESULT_LAYOUT};
    prefetcher unused = {0};
    run_lanes(job, form, group_at(&job->batch, block * THREADS, THREADS), h, &unused);
}

ENTRY(run, cholesky_job)
