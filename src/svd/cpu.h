/* The CPU's SVD kernels, and the scratch that each needs. */
#pragma once
#include "device/cpu.h"
#include "kernel/host_blocking.h"
#include "svd/job.h"

cpu_kernel CPU_BUILDS(svd_lanes), CPU_BUILDS(svd_packed), CPU_BUILDS(svd_lapack);

/* In elements. A is first. It, the sides, b and x are column-major, and there are five arrays of n. */
typedef struct {
    i64 steps[2], sides_at[2], b_at, x_at, arrays_at, elements;
} svd_memory;

INLINE svd_memory memory_with_steps(svd_form form, i64 long_step, i64 short_step) {
    const i64 columns = form.task == LEAST_SQUARES ? form.chunk : 0;
    svd_memory m = {{long_step, short_step}, {long_step * form.n}, 0, 0, 0, 0};
    m.sides_at[SHORT_SIDE] = m.sides_at[LONG_SIDE] + has_vectors(form) * long_step * form.long_columns;
    m.b_at = m.sides_at[SHORT_SIDE] + has_vectors(form) * short_step * form.n;
    m.x_at = m.b_at + columns * m.steps[side_of_u(form)];
    m.arrays_at = m.x_at + columns * m.steps[side_of_w(form)];
    m.elements = m.arrays_at + 5 * (i64)form.n;
    return m;
}

INLINE svd_memory lane_memory_of(svd_form form, int parts) {
    return memory_with_steps(form, spread(form.rows, parts), spread(form.n, parts));
}

/* LAPACK's also has Wᵀ or Uᴴ B, and workspaces of scalars, reals and integers. */
typedef struct {
    svd_memory held;
    bool divides; /* and conquers, if an int can count the workspace for that */
    i64 spare_at, work_at, work, real_work_at, integer_work_at, elements;
} lapack_memory;

INLINE lapack_memory lapack_memory_of(svd_form form, int parts) {
    enum { BLOCK = 32, LARGEST_DIVIDED = 18000 };
    const i64 n = form.n;
    lapack_memory m;
    m.held = memory_with_steps(form, leading_dimension(form.rows), leading_dimension(n));
    m.divides = n <= LARGEST_DIVIDED;
    const i64 square = m.divides && has_vectors(form) ? n * n : 0;
    m.spare_at = ROUND_UP(m.held.elements, 16);
    m.work_at = m.spare_at + has_vectors(form) * m.held.steps[SHORT_SIDE] * MAX(n, form.chunk);
    m.work =
        MIN((parts == 1 ? 4 : 2) * square + form.rows + 10 * n + BLOCK * (4 * n + form.long_columns + 130),
            MOST_ROWS);
    m.real_work_at = m.work_at + MAX(m.work, reflector_room(form.rows, n));
    m.integer_work_at = m.real_work_at + (parts - 1) * (3 * square + 4 * n);
    m.elements = m.integer_work_at + (form.task == LEAST_SQUARES ? 48 : 8) * n;
    return m;
}
