#include "core/spans.h"

int add_dimension(batch_shape *batch, i64 extent) {
    batch->extent[batch->dims] = extent;
    batch->count *= extent;
    return batch->dims++;
}

bool split_columns(column_parts job, column_parts copy, i64 wanted, i64 least) {
    enum { FEWEST_SPANS = 4 };
    const i64 count = MIN(wanted / job.batch->count, *job.count / least);
    if (count < FEWEST_SPANS) return false;
    const i64 span = *job.count / count / least * least, extent = *job.count / span;
    const int d = add_dimension(copy.batch, extent);
    *copy.count = span;
    *job.count -= extent * span;
    for (int i = 0; i < LENGTH(job.arrays) && job.arrays[i]; i++) {
        copy.arrays[i]->batch_step[d] = span * job.arrays[i]->column_step;
        job.arrays[i]->data += extent * copy.arrays[i]->batch_step[d];
    }
    return true;
}
