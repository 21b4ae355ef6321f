/* GPU kernel: a block has WIDTH entries of one row of an update_job, whose depth is at most THREADS. */
#include "blocked/squares.h"

INLINE void run(const update_job *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const i64 across = CEIL_DIV(job->columns, WIDTH), index = job->part.first + block / across / job->rows;
    const i64 row = block / across % job->rows;
    const int left = (int)(block % across) * WIDTH, own = thread_index(),
              count = MIN(job->columns - left, WIDTH);
    fetch_square(from(view_of(batch, &job->b, index), left, group_start()), count, job->depth - group_start(),
                 false);
    shared_vector()[own] = own < job->depth ? *at(view_of(batch, &job->a, index), row, own) : scalar_of(0);
    scalar sum = own < count ? *picked_at(picked_from(picked_of(batch, &job->c, index), row, left), 0, own)
                             : scalar_of(0);
    await_fetches();
    sum = minus_row_product(sum, group_start());
    *square_row(own) = sum;
    barrier();
    if (own >= count) return;
    UNROLLED_FOR (int group = WIDTH; group < THREADS; group += WIDTH)
        sum = added(sum, *square_row(group + own));
    *picked_at(picked_from(picked_of(batch, &job->d, index), row, left), 0, own) = sum;
}

ENTRY(run, update_job)
