/* GPU kernel: a block settles one matrix's `info`, after the blocked steps. A NaN, an Inf or an overflow
 * reaches R. */
#include "blocked/inspect.h"
#include "qr/blocked_job.h"

INLINE void run(const qr_steps *steps, i64 block) {
    const qr_job *job = &steps->job;
    const batch_shape *batch = &job->batch;
    const qr_form form = job->form;
    const i64 index = steps->part.first + block;
    const int count = reflector_count(form);
    const view v = view_of(batch, &steps->h.v, index);
    const bool failed = TASK == Q_FROM_REFLECTORS
                            ? has_non_finite(v, form.rows, count, BELOW) ||
                                  has_non_finite(view_of(batch, &steps->h.tau, index), count, 1, WHOLE)
                            : has_non_finite(v, count, form.columns, DIAGONAL | ABOVE);
    if (thread_index() == 0) store_info(batch, &job->info, index, failed ? NOT_FINITE : 0);
    if (!failed) return;
    if (TASK == REFLECTORS) fill_with_nan(view_of(batch, &job->tau, index), count, 1);
    if (TASK != Q_FROM_REFLECTORS) fill_with_nan(view_of(batch, &job->r, index), r_rows(form), form.columns);
    if (forms_q(form)) fill_with_nan(view_of(batch, &job->q, index), form.rows, form.q_columns);
}

ENTRY(run, qr_steps)
