/* What the GPU's larger kernels keep, which the host sizes launches and scratch by. */
#pragma once
#include "eigh/job.h"
#include "kernel/regime.h"

/* Jacobi pairs off an even number of rows. It has A, perhaps Z, and the rotations. */
INLINE i64 jacobi_step(i64 n) { return ROUND_UP(n, 2) + (n % 32 ? 0 : 16); }
INLINE i64 jacobi_bytes(i64 n, bool vectors, int element_bytes) {
    return ROUND_UP(((1 + vectors) * jacobi_step(n) + 2) * ROUND_UP(n, 2) * element_bytes, 256);
}
