/* GPU kernel: a thread holds a matrix in registers. */
#include "lu/lane.h"

INLINE void run(const lu_job *job, i64 block) {
    enum { WIDTH = TASK == INVERT ? ROWS : CHUNK };
    scalar a[ROWS * COLUMNS], x[ROWS * WIDTH];
    integer pivots[ROWS];
    divisor by[ROWS];
    const holding h = {make_view(a, COLUMNS, 1), make_view(x, WIDTH, 1), pivots, by};
    run_lanes(job, compiled_form(), group_at(&job->batch, block * THREADS, THREADS), h);
}

ENTRY(run, lu_job)
