/* The CPU's QR kernels, and the scratch that each needs. */
#pragma once
#include "device/cpu.h"
#include "kernel/host_blocking.h"
#include "qr/job.h"

cpu_kernel CPU_BUILDS(qr_lanes), CPU_BUILDS(qr_packed), CPU_BUILDS(qr_lapack);

/* In elements, each of which has a matrix's in every lane. A is first. */
typedef struct {
    i64 a_step, q_step, q_at, tau_at, elements;
} lane_memory;

INLINE lane_memory lane_memory_of(qr_form form, int parts) {
    lane_memory m;
    m.a_step = spread(form.columns, parts);
    m.q_step = spread(form.q_columns, parts);
    m.q_at = form.rows * m.a_step;
    m.tau_at = m.q_at + (forms_q(form) ? form.rows * m.q_step : 0);
    m.elements = m.tau_at + reflector_count(form);
    return m;
}

/* In elements: a column-major matrix, tau, and LAPACK's workspace or a block of reflectors. */
typedef struct {
    i64 leading, tau_at, work_at, work, elements;
} lapack_memory;

INLINE lapack_memory lapack_memory_of(qr_form form) {
    enum { BLOCK = 64 };
    lapack_memory m;
    m.leading = leading_dimension(MAX(form.rows, 1));
    m.tau_at = m.leading * widest(form);
    m.work_at = ROUND_UP(m.tau_at + reflector_count(form), 16);
    m.work = MIN((i64)MAX(widest(form), 1) * MIN(reflector_count(form) + 1, BLOCK), MOST_ROWS);
    m.elements = m.work_at + MAX(m.work, reflector_room(form.rows, form.columns));
    return m;
}
