/* GPU kernel: a block settles one matrix's `info`, from the mark in the first entry of Q or R. */
#include "blocked/inspect.h"
#include "qr/blocked_job.h"

INLINE void run(const qr_steps *steps, i64 block) {
    const qr_job *job = &steps->job;
    const batch_shape *batch = &job->batch;
    const qr_form form = job->form;
    const i64 index = steps->part.first + block;
    const int count = reflector_count(form);
    const view marked = view_of(batch, TASK == Q_FROM_REFLECTORS ? &job->q : &job->r, index);
    const bool failed = has_non_finite(marked, count > 0, 1, WHOLE);
    if (thread_index() == 0) store_info(batch, &job->info, index, failed ? NOT_FINITE : 0);
    if (!failed) return;
    if (TASK == REFLECTORS) fill_with_nan(view_of(batch, &job->tau, index), count, 1);
    if (TASK != Q_FROM_REFLECTORS) fill_with_nan(view_of(batch, &job->r, index), r_rows(form), form.columns);
    if (forms_q(form)) fill_with_nan(view_of(batch, &job->q, index), form.rows, form.q_columns);
}

ENTRY(run, qr_steps)
