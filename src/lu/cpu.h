/* The CPU's LU kernels, and the scratch that each needs. */
#pragma once
#include "device/cpu.h"
#include "kernel/host_blocking.h"
#include "lu/job.h"

cpu_kernel CPU_BUILDS(lu_lanes), CPU_BUILDS(lu_packed), CPU_BUILDS(lu_lapack);

/* Steps are in elements; the rest counts vectors. */
typedef struct {
    i64 a_step, x_step;
    i64 x_at, pivots_at, divisors_at, vectors;
} lane_memory;

INLINE lane_memory lane_memory_of(lu_form form, int parts) {
    lane_memory m;
    m.a_step = spread(form.columns, parts);
    m.x_step = form.task == INVERT ? m.a_step : form.chunk;
    m.x_at = form.rows * m.a_step * parts;
    m.pivots_at = m.x_at + form.rows * m.x_step * parts;
    m.divisors_at = m.pivots_at + step_count(form);
    m.vectors = m.divisors_at + (i64)step_count(form) * (parts + 1);
    return m;
}

/* In elements: a matrix by columns or rows; a chunk of right-hand sides, a panel, the inverse or getri's
   workspace; and the pivots. */
typedef struct {
    i64 leading, row_step, x_at, pivots_at, elements;
} lapack_memory;

enum { GETRI_COLUMNS = 64 };

INLINE lapack_memory lapack_memory_of(lu_form form) {
    lapack_memory m;
    m.leading = leading_dimension(form.rows);
    m.row_step = leading_dimension(form.columns);
    m.x_at = m.leading * form.columns;
    int x_columns = form.task == INVERT ? (int)GETRI_COLUMNS : form.chunk;
    if (has_size_for_tiles(form.rows, form.columns)) {
        m.x_at = MAX(m.x_at, m.row_step * form.rows);
        x_columns = MAX(x_columns, form.task == INVERT ? form.rows : (int)PANEL_COLUMNS);
    }
    m.pivots_at = m.x_at + m.leading * x_columns;
    m.elements = m.pivots_at + step_count(form);
    return m;
}
