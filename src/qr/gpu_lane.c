/* GPU kernel: a thread holds a matrix in registers. */
#include "qr/lane.h"

INLINE void run(const qr_job *job, i64 block) {
    scalar a[ROWS * COLUMNS] = {0}, q[ROWS * Q_COLUMNS] = {0}, tau[COLUMNS] = {0};
    const holding h = {make_view(a, COLUMNS, 1), make_view(q, Q_COLUMNS, 1), tau};
    prefetcher unused = {0};
    run_lanes(job, compiled_form(), group_at(&job->batch, block * THREADS, THREADS), h, &unused);
}

ENTRY(run, qr_job)
