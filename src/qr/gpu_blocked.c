/* GPU kernel: a block takes matrices of any size in turn, and factors a row-major copy in its scratch. */
#include "kernel/block_walk.h"
#include "qr/blocked_reflectors.h"
#include "qr/job.h"

/* target = source, or only its upper triangle, or NaN. Ends with a barrier. */
INLINE void copy_matrix(view target, view source, int rows, int columns, bool triangle, bool failed) {
    ROLLED_FOR (walk w = start_walk(rows, columns); walking(w); w = advanced(w)) {
        const scalar entry = triangle && w.row > w.column ? scalar_of(0) : *at(source, w.row, w.column);
        *at(target, w.row, w.column) = choose(failed, scalar_nan(), entry);
    }
    barrier();
}

/* One reflector at a time. Thread (g, j) has every PANEL-th row, from g, of column j. */
INLINE void factor_panel(view a, scalar *tau, int rows, int count) {
    const reflecting_memory m = on_chip();
    const int g = thread_index() / PANEL, j = thread_index() % PANEL;
    ROLLED_FOR (int k = 0; k < count; k++) {
        const reflector h = make_reflector(from(a, k, k), rows - k);
        const int end = j > k && j < count ? rows : 0;
        scalar sum = g == 0 && end ? *at(a, k, j) : scalar_of(0);
        FOR_BY_4 (int i = k + 1 + g; i < end; i += PANEL) sum = plus_inner(sum, *at(a, i, k), *at(a, i, j));
        *at(m.gram, g, j) = sum;
        barrier();
        sum = *at(m.gram, 0, j);
        UNROLLED_FOR (int other = 1; other < PANEL; other++) sum = added(sum, *at(m.gram, other, j));
        const scalar weight = multiplied(conjugated(h.tau), sum);
        FOR_BY_4 (int i = k + 1 + g; i < end; i += PANEL)
            *at(a, i, j) = minus_product(*at(a, i, j), *at(a, i, k), weight);
        if (g == 0 && end) *at(a, k, j) = added(*at(a, k, j), negated(weight));
        if (thread_index() == 0) {
            *at(a, k, k) = from_real(h.beta);
            tau[k] = h.tau;
        }
        barrier();
    }
}

/* Leaves geqrf's form, and gives a probe. A NaN, an Inf or an overflow reaches R. */
INLINE real factor(view a, scalar *tau, int rows, int columns) {
    const view strip = on_chip().strip;
    ROLLED_FOR (int k = 0; k < MIN(rows, columns); k += PANEL) {
        const panel p = {from(a, k, k), rows - k, MIN(PANEL, MIN(rows, columns) - k)};
        const bool fits = p.rows <= STRIP;
        if (fits) copy_matrix(strip, p.v, p.rows, p.count, false, false);
        factor_panel(fits ? strip : p.v, tau + k, p.rows, p.count);
        if (fits) copy_matrix(p.v, strip, p.rows, p.count, false, false);
        reflect(p, tau + k, from(a, k, k + p.count), columns - k - p.count, true);
    }
    real probe = 0;
    ROLLED_FOR (walk w = start_walk(MIN(rows, columns), columns); walking(w); w = advanced(w))
        probe = probed(probe, *at(a, w.row, w.column));
    return probe;
}

INLINE real probe_reflectors(view v, const scalar *tau, int rows, int count) {
    real probe = 0;
    ROLLED_FOR (walk w = start_walk(rows, count); walking(w); w = advanced(w))
        if (w.row >= w.column)
            probe = probed(probe, w.row == w.column ? tau[w.row] : *at(v, w.row, w.column));
    return probe;
}

INLINE void run_matrix(const qr_job *job, qr_form form, i64 index, scalar *scratch) {
    const int rows = form.rows, columns = form.columns, steps = reflector_count(form);
    const view a = make_view(scratch, columns, 1), tau = make_view(scratch + (i64)rows * columns, 1, 1);
    const view q = view_of(&job->batch, &job->q, index);
    copy_matrix(a, view_of(&job->batch, &job->a, index), rows, columns, false, false);
    if (TASK == Q_FROM_REFLECTORS)
        copy_matrix(tau, view_of(&job->batch, &job->tau, index), steps, 1, false, false);
    const bool failed =
        barrier_any(saw_non_finite(TASK == Q_FROM_REFLECTORS ? probe_reflectors(a, tau.data, rows, steps)
                                                             : factor(a, tau.data, rows, columns)));
    if (thread_index() == 0) store_info(&job->batch, &job->info, index, failed ? NOT_FINITE : 0);
    if (TASK == REFLECTORS) copy_matrix(view_of(&job->batch, &job->tau, index), tau, steps, 1, false, failed);
    if (TASK != Q_FROM_REFLECTORS)
        copy_matrix(view_of(&job->batch, &job->r, index), a, r_rows(form), columns, TASK != REFLECTORS,
                    failed);
    if (!forms_q(form)) return;
    ROLLED_FOR (walk w = start_walk(rows, form.q_columns); walking(w); w = advanced(w))
        *at(q, w.row, w.column) = failed ? scalar_nan() : one_if(w.row == w.column);
    barrier();
    if (!failed) apply_reflectors(a, tau.data, rows, steps, q, form.q_columns, true);
}

INLINE void run(const qr_job *job, i64 worker) {
    qr_form form = job->form;
    form.task = TASK;
    ROLLED_FOR (i64 index = worker; index < job->batch.count; index += job->workers.count)
        run_matrix(job, form, index, (scalar *)scratch_of(job->workers, worker));
}

ENTRY(run, qr_job)
