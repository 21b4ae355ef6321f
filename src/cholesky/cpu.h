/* The CPU's Cholesky kernels, and the scratch that each needs. */
#pragma once
#include "cholesky/job.h"
#include "kernel/host_blocking.h"

cpu_kernel CPU_BUILDS(cholesky_lanes), CPU_BUILDS(cholesky_packed), CPU_BUILDS(cholesky_lapack);

/* In elements: the matrix, a chunk of right-hand sides and, in lanes, the divisors. */
typedef struct {
    i64 step, x_at, divisors_at, elements;
} cholesky_memory;

INLINE cholesky_memory memory_with_step(cholesky_form form, i64 step) {
    const i64 x_at = form.n * step, divisors_at = x_at + form.chunk * step;
    return (cholesky_memory){step, x_at, divisors_at, divisors_at + 2 * (i64)form.n};
}

INLINE cholesky_memory lane_memory_of(cholesky_form form, int parts) {
    return memory_with_step(form, spread(form.n, parts));
}

INLINE cholesky_memory lapack_memory_of(cholesky_form form) {
    return memory_with_step(form, leading_dimension(MAX(form.n, 1)));
}
