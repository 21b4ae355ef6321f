/* GPU kernel: a thread takes one of cuSOLVER's pivots, and follows one row back through them all. */
#include "kernel/simt.h"
#include "lu/blocked_job.h"
#include "lu/results.h"

/* A NaN may have given any number. */
INLINE int given_pivot(const i64 *pivots, int k, int rows) {
    return (int)MIN(MAX(pivots[k] - 1, k), rows - 1);
}

INLINE void run(const lu_steps *steps, i64 block) {
    const lu_job *job = &steps->job;
    const i64 index = steps->part.first, row = block * THREADS + thread_index();
    const i64 *given = (const i64 *)matrix_at(&job->batch, &steps->routed_pivots, index);
    const int rows = job->form.rows, count = step_count(job->form);
    if (row < count) set_pivot(pivots_of(job, index), (int)row, given_pivot(given, (int)row, rows));
    if (job->form.task != SOLVE && job->form.task != INVERT) return;
    int *some = (int *)shared_memory(), origin = (int)MIN(row, rows - 1);
    ROLLED_FOR (int first = (count - 1) / THREADS * THREADS; first >= 0; first -= THREADS) {
        if (thread_index() < count - first)
            some[thread_index()] = given_pivot(given, first + thread_index(), rows);
        barrier();
        origin = origin_of(origin, some, first, MIN(count - first, THREADS), false);
        barrier();
    }
    if (row < rows) ((int *)matrix_at(&job->batch, &steps->origins, index))[row] = origin;
}

ENTRY(run, lu_steps)
