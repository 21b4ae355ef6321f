/* Real plane rotations for a bidiagonal matrix whose largest entry is near 1. */
#pragma once
#include "eigh/rotation.h"

/* It takes (x, y) to (c x - s y, s x + c y). */
typedef struct {
    real cosine, sine;
} rotation;

INLINE rotation no_rotation(void) {
    const rotation r = {real_of(1), real_of(0)};
    return r;
}

INLINE real first_of(rotation r, real x, real y) { return multiply_subtract(r.sine, y, r.cosine * x); }
INLINE real second_of(rotation r, real x, real y) { return multiply_add(r.sine, x, r.cosine * y); }

/* The rotation that zeroes y. Lanes that are not `wanted`, or where both are negligible, get the identity. */
INLINE rotation zeroing(real x, real y, mask wanted) {
    const real squares = multiply_add(x, x, y * y), inverse = moderate_inverse_root(squares);
    const mask turning = wanted & (squares > LEAST_SQUARE / (1 << 24));
    const rotation r = {select_real(turning, x * inverse, real_of(1)),
                        select_real(turning, -y * inverse, real_of(0))};
    return r;
}

/* The rotations of the rows and columns that leave a diagonal, and its entries, which may be negative. */
typedef struct {
    rotation left, right;
    real first, second;
} pair_svd;

/* Of [[p, b], [0, q]]: one rotation makes it symmetric, and Jacobi's makes that diagonal. */
INLINE pair_svd svd_of_pair(real p, real b, real q, mask coupled) {
    const rotation even = zeroing(p + q, -b, coupled);
    const real upper = even.cosine * p, off = even.sine * p, lower = second_of(even, b, q);
    const angle turn = diagonalising(upper, lower, off * off, absolute(off) > EPS / 1024);
    const rotation right = {turn.cosine, off * turn.gain};
    const pair_svd result = {
        {first_of(right, even.cosine, even.sine), second_of(right, even.cosine, even.sine)},
        right,
        upper - turn.shift,
        lower + turn.shift};
    return result;
}
