#include "core/spans.h"
#include "lu/run.h"

static column_parts parts_of(lu_job *job) {
    return (column_parts){&job->batch, &job->right_hand_sides, {&job->b, &job->result}};
}

bool split_right_hand_sides(lu_job *job, i64 wanted, i64 least, lu_job *spans) {
    if (job->form.task == SOLVE)
        least = ROUND_UP(MAX(job->form.rows, 1), least); /* each span factors again */
    *spans = *job;
    spans->info.data = nullptr;
    return split_columns(parts_of(job), parts_of(spans), wanted, least);
}
