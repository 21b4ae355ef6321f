#include "lu/run.h"

bool split_right_hand_sides(lu_job *job, i64 wanted, i64 least, lu_job *spans) {
    enum { FEWEST_SPANS = 4 };
    if (job->form.task == SOLVE)
        least = ROUND_UP(MAX(job->form.rows, 1), least); /* each span factors again */
    const i64 count = MIN(wanted / job->batch.count, job->right_hand_sides / least);
    if (count < FEWEST_SPANS) return false;
    const i64 span = job->right_hand_sides / count / least * least, extent = job->right_hand_sides / span;
    *spans = *job;
    const int d = spans->batch.dims++;
    spans->batch.extent[d] = extent;
    spans->batch.count *= extent;
    spans->right_hand_sides = span;
    spans->info.data = NULL;
    spans->b.batch_step[d] = span * job->b.column_step;
    spans->result.batch_step[d] = span * job->result.column_step;

    job->right_hand_sides -= extent * span;
    job->b.data += extent * spans->b.batch_step[d];
    job->result.data += extent * spans->result.batch_step[d];
    return true;
}
