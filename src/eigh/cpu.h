/* The CPU's eigh kernels, and the scratch that each needs. */
#pragma once
#include "device/cpu.h"
#include "eigh/job.h"

cpu_kernel CPU_BUILDS(eigh_lanes), CPU_BUILDS(eigh_packed), CPU_BUILDS(eigh_single);

/* In elements, each of which has a matrix's in every lane. A is first. */
typedef struct {
    i64 step, z_at, d_at, e_at, tau_at, elements;
} lane_memory;

INLINE lane_memory lane_memory_of(eigh_form form, int parts) {
    lane_memory m;
    m.step = spread(form.n, parts);
    m.z_at = form.n * m.step;
    m.d_at = form.vectors ? 2 * m.z_at : m.z_at;
    m.e_at = m.d_at + form.n;
    m.tau_at = m.e_at + form.n;
    m.elements = m.tau_at + form.n;
    return m;
}

/* In elements: a column-major matrix, its values, and then Jacobi's vectors or LAPACK's workspaces of
   scalars, reals and integers. */
typedef struct {
    bool divides; /* and conquers, if an int can count the workspace for that */
    i64 leading, d_at, work_at, real_work_at, integer_work_at, elements;
} single_memory;

INLINE single_memory single_memory_of(eigh_form form, int parts) {
    enum { BLOCK = 64, LARGEST_DIVIDED = 32000 };
    const i64 n = form.n;
    single_memory m;
    m.divides = form.method == TRIDIAGONAL && form.vectors && n <= LARGEST_DIVIDED;
    m.leading = leading_dimension(MAX(n, 1));
    m.d_at = m.leading * n;
    m.work_at = m.d_at + n;
    const i64 square = m.divides ? n * n : 0, panels = (BLOCK + 6) * n + (i64)BLOCK * (BLOCK + 1);
    m.real_work_at =
        m.work_at + (form.method == JACOBI ? form.vectors * m.d_at : 2 / parts * square + panels);
    m.integer_work_at = m.real_work_at + (parts - 1) * (square + 3 * n + 1);
    m.elements = m.integer_work_at + 5 * n + 3;
    return m;
}
