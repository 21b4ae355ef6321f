/* Plane rotations, and Jacobi's choice of one. Matrices are scaled, with their largest entry near 1. */
#pragma once
#include "eigh/job.h"
#include "kernel/scalar.h"

/* The rotation that makes [[p, conj(b)], [b, q]] into diag(p - shift, q + shift), by the smaller angle. Its
   sine is b gain. */
typedef struct {
    real cosine, gain, shift;
} angle;

/* `square` is |b|². Lanes that are not `wanted` get the identity. */
INLINE angle diagonalising(real p, real q, real square, mask wanted) {
    const real half_gap = (q - p) / 2, radius_square = multiply_add(half_gap, half_gap, square);
    const real radius = radius_square * moderate_inverse_root(radius_square);
    const real side = absolute(half_gap) + radius; /* tangent = ±b / side, and side² + |b|² = 2 radius side */
    const real size = moderate_inverse_root(multiply_add(side, side, square));
    const real gain = select_real(wanted, select_real(half_gap < 0, -size, size), real_of(0));
    const angle result = {select_real(wanted, side * size, real_of(1)), gain,
                          select_real(wanted, (2 * radius * size) * (square * gain), real_of(0))};
    return result;
}

/* (x, y) = (c x - s y, conj(s) x + c y) */
INLINE void rotate(scalar *x, scalar *y, real cosine, scalar sine) {
    const scalar old = *x;
    *x = minus_product(scaled(old, cosine), sine, *y);
    *y = plus_inner(scaled(*y, cosine), sine, old);
}

/* The square of the size up to which Jacobi leaves an entry off the diagonal. `largest` is of A's entries,
   and `diagonal` of the present ones there, beside which rounding would swallow a smaller entry's shift. */
INLINE real negligible_square(const eigh_job *job, real largest, real diagonal) {
    const real size = larger(largest * larger(real_of((number)job->tolerance), real_of(EPS)), diagonal * EPS);
    return larger(size * size, real_of(LEAST_SQUARE));
}

/* A sweep also rotates entries somewhat below that, which would otherwise keep adding up to more. */
#define WORTH_ROTATING ((number)1 / 256)
