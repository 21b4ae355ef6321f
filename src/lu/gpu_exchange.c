/* GPU kernel: a block applies all pivots to some columns of a solution, or with UNDOING undoes them. */
#include "lu/block_exchange.h"
#include "lu/results.h"

INLINE void run(const lu_steps *steps, i64 block) {
    const lu_job *job = &steps->job;
    const i64 across = CEIL_DIV(job->right_hand_sides, EXCHANGE_ACROSS);
    const i64 index = steps->part.first + block / across, left = block % across * EXCHANGE_ACROSS;
    const view x = from(view_of(&job->batch, &job->result, index), 0, left);
    const int n = job->form.rows, columns = (int)MIN(job->right_hand_sides - left, EXCHANGE_ACROSS);
    ROLLED_FOR (int turn = 0; turn < n; turn += MOST_EXCHANGES) {
        const int first = UNDOING ? (n - 1) / MOST_EXCHANGES * MOST_EXCHANGES - turn : turn;
        const int count = MIN(MOST_EXCHANGES, n - first), k = first + thread_index();
        if (thread_index() < count) {
            const int pivot = pivot_at(pivots_of(job, index), k);
            shared_pivots()[thread_index()] = is_row(pivot, n) ? pivot : k; /* which is reported later */
        }
        barrier();
        exchange_rows(x, columns, ELEMENT_BYTES, first, count, UNDOING);
    }
}

ENTRY(run, lu_steps)
