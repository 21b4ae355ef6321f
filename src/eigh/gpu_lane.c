/* GPU kernel: a thread holds a matrix in registers. */
#include "eigh/lane.h"

INLINE void run(const eigh_job *job, i64 block) {
    scalar a[ROWS * ROWS], z[ROWS * ROWS], tau[ROWS];
    real d[ROWS], e[ROWS];
    const holding h = {make_view(a, ROWS, 1), make_view(z, ROWS, 1), d, e, tau};
    const eigh_form form = {ROWS, METHOD, VECTORS, A_LAYOUT, VALUES_LAYOUT, VECTORS_LAYOUT};
    run_lanes(job, form, group_at(&job->batch, block * THREADS, THREADS), &h, 1);
}

ENTRY(run, eigh_job)
