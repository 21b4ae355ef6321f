/* Roots of f(x) = 1 + Σ weight / (pole - x), whose weights are not negative. One lies after each pole. With
   SINGULAR the poles are squares, and are known by their roots, from which their differences are accurate. */
#pragma once
#include "kernel/scalar.h"

typedef struct __attribute__((aligned(2 * NUMBER_BYTES))) {
    real pole, weight;
} term;

INLINE real beyond(real pole, real origin) {
    return SINGULAR ? (pole - origin) * (pole + origin) : pole - origin;
}

/* The nearer pole and the way from it, which gives the distance to any pole with a small relative error. */
typedef struct __attribute__((aligned(2 * NUMBER_BYTES))) {
    real origin, offset;
} root;

/* With t for a term and q = offset / (x - pole): f, 1 + Σ |t|, Σ t q = -offset f′ and Σ t q² = offset² f″
 * / 2. */
typedef struct {
    real value, size, slope, bend;
} sample;

INLINE sample sampled(const term *terms, int count, root x) {
    sample f = {1, 1, 0, 0};
    FOR_BY_4 (int k = 0; k < count; k++) {
        const real inverse = rough_reciprocal(beyond(terms[k].pole, x.origin) - x.offset);
        const real t = terms[k].weight * inverse, q = -x.offset * inverse, tq = t * q;
        f.value += t;
        f.size += absolute(t);
        f.slope += tq;
        f.bend = multiply_add(tq, q, f.bend);
    }
    return f;
}

/* Gragg's step, as a factor on the offset: the root of the function c + s / (origin - x) + S / (far pole - x)
   that has f's value and first two derivatives. `way` is the offset over the distance to the far pole. */
INLINE real step_factor(sample f, real way) {
    const real inverse = rough_reciprocal(f.slope), value = f.value * inverse;
    /* The origin's share of the slope. Rounding may make it seem too large, but must not hide it. */
    const real near = larger(multiply_add(1 - way, f.bend * inverse, way), EPS * way);
    const real far = larger((1 - near) * (1 - way), 0);
    /* a y² + b y + near = 0 */
    const real a = multiply_add(way, near - value, -far), b = multiply_subtract(near, 1 + way, value) + far;
    const real square = larger(multiply_subtract(4 * a, near, b * b), LEAST_SQUARE);
    const real sum = multiply_add(square, moderate_inverse_root(square), absolute(b));
    return (b < 0 ? 2 * near : sum) * rough_reciprocal(b < 0 ? sum : -2 * a);
}

/* The root between `pole` and `next`, which is 2 Σ weight on if `last`. From the middle the steps go one way,
   and converge cubically. False if they do not. */
INLINE bool find_root(const term *terms, int count, real pole, real next, real gap, bool last, root *x) {
    enum { MOST_STEPS = 100 };
    const real cube_root_of_eps = (real)(IS_DOUBLE ? 3.8e-6 : 3e-3), inverse_gap = rough_reciprocal(gap);
    x->origin = pole;
    x->offset = gap / 2;
    ROLLED_FOR (int step = 1; step <= MOST_STEPS; step++) {
        sample f = sampled(terms, count, *x);
        if (step == 1 && f.value < 0 && !last) {
            x->origin = next;
            x->offset = -x->offset;
            f.slope = -f.slope;
        }
        /* The allowance for rounding grows, so that no amount of it can keep the steps going. */
        if (absolute(f.value) <= (real)step * EPS * f.size) return true;
        const real old = absolute(x->offset), moved = old * step_factor(f, old * inverse_gap);
        x->offset = with_sign_of(MIN(moved, gap / 2), x->offset);
        if (absolute(absolute(x->offset) - old) <= cube_root_of_eps * old) return true;
    }
    return false;
}
