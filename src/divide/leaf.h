/* The smallest parts, of one or two columns, which are solved directly. */
#pragma once
#include "eigh/rotation.h"
#include "svd/rotation.h"

/* One column's value, and the upper and lower entries of its vectors. */
typedef struct {
    real value, vectors[2][2];
} leaf;

INLINE void set_column(real *entries, rotation r, bool second, real sign) {
    entries[0] = sign * (second ? r.sine : r.cosine);
    entries[1] = sign * (second ? r.cosine : -r.sine);
}

/* Of [[p, b], [b, q]]. */
INLINE leaf symmetric_leaf(real p, real b, real q, bool second) {
    const angle turn = diagonalising(p, q, b * b, absolute(b) > EPS / 16);
    const rotation r = {turn.cosine, b * turn.gain};
    leaf own = {second ? q + turn.shift : p - turn.shift, {{0}}};
    set_column(own.vectors[0], r, second, 1);
    return own;
}

/* Of [[p, b], [0, q]], or if it is `open` of its first row alone. */
INLINE leaf bidiagonal_leaf(real p, real b, real q, bool open, bool second) {
    const bool coupled = absolute(b) > EPS / 16;
    pair_svd pair = {no_rotation(), zeroing(p, b, coupled), p, 0};
    if (open)
        pair.first = multiply_subtract(pair.right.sine, b, pair.right.cosine * p);
    else
        pair = svd_of_pair(p, b, q, coupled);
    const real value = second ? pair.second : pair.first;
    leaf own = {absolute(value), {{0}}};
    set_column(own.vectors[0], pair.right, second, 1);
    set_column(own.vectors[1], pair.left, second, value < 0 ? -1 : 1);
    return own;
}
