/* GPU kernel: a block applies pivots to some columns, or with UNDOING undoes them. */
#include "lu/block_exchange.h"
#include "lu/results.h"

INLINE void run(const exchange_job *given, i64 block) {
    const lu_steps *steps = &given->steps;
    const lu_job *job = &steps->job;
    const i64 across = CEIL_DIV(given->columns, EXCHANGE_ACROSS);
    const i64 index = steps->part.first + block / across, left = block % across * EXCHANGE_ACROSS;
    const view x = from(view_of(&job->batch, &given->x, index), 0, left);
    const int n = job->form.rows, columns = (int)MIN(given->columns - left, EXCHANGE_ACROSS);
    ROLLED_FOR (int turn = 0; turn < given->end - given->first; turn += MOST_EXCHANGES) {
        const int first =
            given->first +
            (UNDOING ? (given->end - given->first - 1) / MOST_EXCHANGES * MOST_EXCHANGES - turn : turn);
        const int count = MIN(MOST_EXCHANGES, given->end - first), k = first + thread_index();
        if (thread_index() < count) {
            const int pivot = pivot_at(pivots_of(job, index), k);
            shared_pivots()[thread_index()] = is_row(pivot, n) ? pivot : k; /* which is reported later */
        }
        barrier();
        exchange_rows(x, columns, ELEMENT_BYTES, first, count, UNDOING);
    }
}

ENTRY(run, exchange_job)
