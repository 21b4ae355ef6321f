/* What the GPU's larger kernels keep, which the host sizes launches and scratch by. */
#pragma once
#include "eigh/job.h"
#include "qr/blocked_memory.h"

/* A copy of the matrix, two vectors and tau. */
INLINE i64 blocked_reflector_bytes(i64 n, int element_bytes) {
    return ROUND_UP(n * (n + 3) * element_bytes, 256);
}

/* Jacobi pairs off an even number of rows. It has A, perhaps Z, and the rotations. */
INLINE i64 jacobi_step(i64 n) { return ROUND_UP(n, 2) + (n % 32 ? 0 : 16); }
INLINE i64 jacobi_bytes(i64 n, bool vectors, int element_bytes) {
    return ROUND_UP(((1 + vectors) * jacobi_step(n) + 2) * ROUND_UP(n, 2) * element_bytes, 256);
}

/* Divide and conquer has MERGE_ARRAYS reals for each column, and the vectors of the parts merged so far.
   Those have at most half the rows, are read `chunk` rows at a time, and off chip have a second copy. */
enum { MERGE_ARRAYS = 12 };

INLINE int merge_chunk(i64 n) { return n > 64 ? 32 : n > 32 ? 16 : (int)ROUND_UP(CEIL_DIV(n, 2), 4); }
INLINE i64 merge_array(i64 n) { return ROUND_UP(n, 4); }

INLINE i64 merge_column_bytes(i64 n, int number_bytes) {
    return ROUND_UP(CEIL_DIV(n, 2), merge_chunk(n)) * number_bytes / 16 / 2 * 32 + 16;
}

INLINE i64 merge_bytes(i64 n, int copies, int number_bytes) {
    const i64 bytes =
        MERGE_ARRAYS * merge_array(n) * number_bytes + copies * n * merge_column_bytes(n, number_bytes);
    return bytes | 16; /* an odd number of units, as in a tile */
}
