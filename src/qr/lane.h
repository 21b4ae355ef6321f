/* The QR family with a matrix in each lane: a GPU thread or a SIMD lane. */
#pragma once
#include "qr/job.h"
#include "qr/lane_reflectors.h"

/* Registers on a GPU, and scratch on a CPU. */
typedef struct {
    view a, q;
    scalar *tau;
} holding;

/* A NaN or an Inf anywhere in a column reaches R, as does an overflow. */
INLINE real probe_factors(view a, qr_form form) {
    real probe = real_of(0);
    SIZED_FOR (int i = 0; i < reflector_count(form); i++) {
        real row_probe = real_of(0); /* short chains, which a CPU overlaps */
        SIZED_FOR (int j = i; j < form.columns; j++) row_probe = probed(row_probe, *at(a, i, j));
        probe += row_probe;
    }
    return probe;
}

INLINE real probe_reflectors(view v, const scalar *tau, qr_form form) {
    real probe = real_of(0);
    SIZED_FOR (int j = 0; j < form.columns; j++) {
        real column_probe = probed(real_of(0), tau[j]);
        SIZED_FOR (int i = j + 1; i < form.rows; i++) column_probe = probed(column_probe, *at(v, i, j));
        probe += column_probe;
    }
    return probe;
}

/* Leaves zeros below R, and the reflectors in Q's place if there is one. */
INLINE void part_factors(holding h, qr_form form) {
    SIZED_FOR (int i = 1; i < form.rows; i++)
        SIZED_FOR (int j = 0; j < MIN(i, form.columns); j++) {
            if (forms_q(form)) *at(h.q, i, j) = *at(h.a, i, j);
            *at(h.a, i, j) = scalar_of(0);
        }
}

INLINE void store_unless(mask failed, group g, const operand *array, int layout, view x, int rows,
                         int columns, prefetcher *ahead) {
    spoil(x, rows, columns, failed);
    store_matrices(g, array, layout, x, rows, columns, ahead);
}

INLINE void run_lanes(const qr_job *job, qr_form form, group g, holding h, prefetcher *ahead) {
    const int rows = form.rows, columns = form.columns, steps = reflector_count(form);
    const i64 column_bytes = (i64)rows * ELEMENT_BYTES;
    pace(ahead, g, &job->a, columns * column_bytes, form.task == Q_FROM_REFLECTORS ? &job->q : &job->r,
         (i64)r_rows(form) * columns * ELEMENT_BYTES);
    const view tau = make_view(h.tau, 1, 1);
    mask failed;
    if (form.task == Q_FROM_REFLECTORS) {
        load_matrices(g, &job->a, form.a_layout, h.q, rows, columns, ahead);
        load_matrices(g, &job->tau, form.tau_layout, tau, steps, 1, NO_PREFETCH);
        failed = saw_non_finite(probe_reflectors(h.q, h.tau, form));
    } else {
        load_matrices(g, &job->a, form.a_layout, h.a, rows, columns, ahead);
        factor(h.a, h.tau, rows, columns, ahead);
        failed = saw_non_finite(probe_factors(h.a, form));
        if (form.task == REFLECTORS)
            store_unless(failed, g, &job->tau, form.tau_layout, tau, steps, 1, NO_PREFETCH);
        else
            part_factors(h, form);
        store_unless(failed, g, &job->r, form.r_layout, h.a, r_rows(form), columns, ahead);
    }
    if (job->info.data)
        store_integer(g, &job->info, select_integer(failed, integer_of(NOT_FINITE), integer_of(0)));
    if (!forms_q(form)) return;
    form_q(h.q, h.tau, rows, form.q_columns, steps, ahead);
    store_unless(failed, g, &job->q, form.q_layout, h.q, rows, form.q_columns, ahead);
}
