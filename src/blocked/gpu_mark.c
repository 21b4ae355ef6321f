/* GPU kernel: a block searches a square of a mark_job. */
#include "blocked/inspect.h"

INLINE void run(const mark_job *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const i64 across = CEIL_DIV(job->columns, MARK_SIDE), down = CEIL_DIV(job->rows, MARK_SIDE);
    const i64 index = job->part.first + block / across / down;
    const i64 top = block / across % down * MARK_SIDE, left = block % across * MARK_SIDE;
    if (top != left && !(job->regions & region_of(top, left))) return;
    const bool found = has_non_finite(from(view_of(batch, &job->searched, index), top, left),
                                      MIN(job->rows - top, MARK_SIDE), MIN(job->columns - left, MARK_SIDE),
                                      top == left ? job->regions : WHOLE);
    if (found && thread_index() == 0) *view_of(batch, &job->marked, index).data = scalar_nan();
}

ENTRY(run, mark_job)
