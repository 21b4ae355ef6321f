/* The CPU's eigh kernels, and the scratch that each needs. */
#pragma once
#include "device/cpu.h"
#include "eigh/job.h"
#include "kernel/host_blocking.h"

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
    bool tiles;   /* there is room for Z, the subdiagonal and tau, before a workspace */
    i64 leading, d_at, work_at, real_work_at, integer_work_at, elements;
} single_memory;

INLINE single_memory single_memory_of(eigh_form form, int parts) {
    enum { BLOCK = 64, LARGEST_DIVIDED = 32000 };
    const i64 n = form.n;
    single_memory m;
    m.divides = form.method == TRIDIAGONAL && form.vectors && n <= LARGEST_DIVIDED;
    m.leading = leading_dimension(MAX(n, 1));
    m.d_at = m.leading * n;
    m.work_at = ROUND_UP(m.d_at + n, 16);
    const i64 square = m.divides ? n * n : 0, panels = (BLOCK + 6) * n + (i64)BLOCK * (BLOCK + 1);
    i64 work = form.method == JACOBI ? form.vectors * m.d_at : 2 / parts * square + panels;
    m.tiles = m.divides && parts == 1 && has_size_for_tiles(n, n);
    if (m.tiles) work = MAX(work, m.d_at + 2 * m.leading + MAX(square + panels, reflector_room(n, n)));
    m.real_work_at = m.work_at + work;
    m.integer_work_at = m.real_work_at + (parts - 1) * (square + 3 * n + 1);
    m.elements = m.integer_work_at + 5 * n + 3;
    return m;
}
