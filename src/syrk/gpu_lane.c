/* GPU kernel: a thread holds a matrix in registers, with all of A's columns. */
#include "syrk/lane.h"

INLINE void run(const syrk_job *job, i64 block) {
    scalar a[ROWS * DEPTH], c[ROWS * ROWS], sums[ROWS * ROWS];
    const holding h = {make_view(a, DEPTH, 1), make_view(c, ROWS, 1), make_view(sums, ROWS, 1)};
    prefetcher unused = {0};
    run_lanes(job, compiled_form(), group_at(&job->batch, block * THREADS, THREADS), h, ROWS, COLUMNS,
              &unused);
}

ENTRY(run, syrk_job)
