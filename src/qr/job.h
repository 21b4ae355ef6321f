/* One call of the QR family, as every regime receives it. */
#pragma once
#include "kernel/operand.h"

/* What a call gives: geqrf's reflectors, orgqr's Q from them, R, or both Q and R. */
enum { REFLECTORS, Q_FROM_REFLECTORS, R_ALONE, Q_AND_R };

/* The part of a job that GPU kernels are compiled for. Given reflectors fill all of `a`'s columns. */
typedef struct {
    int task, rows, columns;
    int q_columns; /* and R's rows */
    int a_layout, tau_layout, r_layout, q_layout;
} qr_form;

/* `r` is also where reflectors go. What a task does not use has no data. */
typedef struct {
    qr_form form;
    batch_shape batch;
    operand a, tau, r, q, info;
} qr_job;

INLINE int reflector_count(qr_form form) { return MIN(form.rows, form.columns); }
INLINE bool forms_q(qr_form form) { return form.task == Q_FROM_REFLECTORS || form.task == Q_AND_R; }
INLINE int r_rows(qr_form form) { return form.task == REFLECTORS ? form.rows : form.q_columns; }

/* The columns of the wider of A and Q. */
INLINE int widest(qr_form form) { return MAX(form.columns, form.q_columns); }

#ifdef Q_COLUMNS
INLINE qr_form compiled_form(void) {
    const qr_form form = {TASK, ROWS, COLUMNS, Q_COLUMNS, A_LAYOUT, TAU_LAYOUT, R_LAYOUT, Q_LAYOUT};
    return form;
}
#endif
