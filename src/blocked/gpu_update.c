/* GPU kernel: a block has one tile of an update_job. Neighbouring blocks share their rows of A. */
#include "blocked/tile.h"

INLINE void run(const update_job *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const i64 across = CEIL_DIV(job->columns, WIDTH), down = CEIL_DIV(job->rows, TILE);
    const i64 index = job->part.first + block / across / down;
    const i64 top = block / across % down * TILE, left = block % across * WIDTH;
    if (job->lower && left >= top + TILE) return;
    const factors f = {from(view_of(batch, &job->a, index), top, 0),
                       from(view_of(batch, &job->b, index), left, 0),
                       (int)MIN(job->rows - top, TILE),
                       (int)MIN(job->columns - left, WIDTH),
                       job->depth,
                       0};
    stage_difference(picked_from(picked_of(batch, &job->c, index), top, left), f);
    barrier();
    store_tile(picked_from(picked_of(batch, &job->d, index), top, left), f.rows, f.columns);
}

ENTRY(run, update_job)
