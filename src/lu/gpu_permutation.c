/* GPU kernel: a thread follows one row back through the pivots or, without FOLLOW_ROWS, makes all of one
   matrix's exchanges. */
#include "kernel/simt.h"
#include "lu/permutation.h"

INLINE void run(const permutation_job *job, i64 block) {
    const i64 item = block * THREADS + thread_index(), index = FOLLOW_ROWS ? item / job->rows : item;
    if (index >= job->batch.count) return;
    if (!FOLLOW_ROWS) {
        permute_in_turn(job, index);
        return;
    }
    const int row = (int)(item - index * job->rows);
    const char *pivots = matrix_at(&job->batch, &job->pivots, index);
    int origin = row;
    bool valid = true;
    FOR_BY_4 (int k = job->steps - 1; k >= 0; k--) {
        const int pivot = given_pivot(job, pivots, k);
        valid &= is_row(pivot, job->rows);
        origin = after_exchange(origin, k, pivot);
    }
    *(int *)element_at(&job->batch, &job->permutation, index, row, 0) = valid ? origin : -1;
}

ENTRY(run, permutation_job)
