/* Where the GPU's larger kernels find a matrix's scratch. `place` counts from the start of the part. */
#pragma once
#include "kernel/view.h"
#include "svd/memory.h"

/* A matrix with its reflectors on both sides of its two diagonals, and the arrays that follow it. */
typedef struct {
    view a;
    int rows, n;
} reduced;

INLINE reduced reduced_in(char *room, i64 place, int rows, int n) {
    const reduced r = {make_view((scalar *)room + place * reducing_elements(rows, n), 1, rows), rows, n};
    return r;
}

INLINE reduced reduced_at(const svd_job *job, i64 place, int rows, int n) {
    return reduced_in(job->part.reflectors, place, rows, n);
}

INLINE scalar *array_after(reduced r, int name) { return at(r.a, 0, r.n) + (i64)name * r.n; }

/* Its columns are a side's reflectors, whose heads are `side` rows below the diagonal. */
INLINE view reflectors_of(reduced r, int side) { return side == LONG_SIDE ? r.a : transposed(r.a); }

INLINE real *diagonals_at(const svd_job *job, i64 place, int n) {
    return (real *)job->part.diagonals + place * 2 * n;
}

/* Once its values are known. */
INLINE bool has_failed(const svd_job *job, i64 place, int n) {
    return n > 0 && saw_non_finite(*diagonals_at(job, place, n) * 0);
}
