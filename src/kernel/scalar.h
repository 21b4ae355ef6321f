/* Arithmetic on `scalar`, real or complex: one number or, in a file that defines SIMD_LANES, a vector of
 * them. */
#pragma once
#ifdef SIMD_LANES
#include "kernel/many_lanes.h"
#else
#include "kernel/one_lane.h"
#endif

#if IS_COMPLEX
typedef struct {
#ifdef ON_GPU
    alignas(2 * sizeof(real)) /* one load for both parts */
#endif
        real re;
    real im;
} scalar;

INLINE scalar make_scalar(real re, real im) {
    const scalar z = {re, im};
    return z;
}
INLINE real real_part(scalar z) { return z.re; }
INLINE real imaginary_part(scalar z) { return z.im; }
#else
typedef real scalar;

INLINE scalar make_scalar(real re, real im) { return (void)im, re; }
INLINE real real_part(scalar x) { return x; }
INLINE real imaginary_part(scalar x) { return (void)x, real_of(0); }
#endif

INLINE scalar from_real(real x) { return make_scalar(x, real_of(0)); }
INLINE scalar scalar_of(number x) { return make_scalar(real_of(x), real_of(0)); }
INLINE scalar one_if(bool condition) { return scalar_of(condition ? 1 : 0); }
INLINE real real_nan(void) { return from_bits(integer_of(0) + QUIET_NAN_BITS); }
INLINE scalar scalar_nan(void) { return make_scalar(real_nan(), real_nan()); }
INLINE scalar negated(scalar z) { return make_scalar(-real_part(z), -imaginary_part(z)); }
INLINE scalar conjugated(scalar z) { return make_scalar(real_part(z), -imaginary_part(z)); }
INLINE scalar conjugated_if(bool wanted, scalar z) { return wanted ? conjugated(z) : z; }
INLINE scalar scaled(scalar z, real by) { return make_scalar(real_part(z) * by, imaginary_part(z) * by); }

INLINE scalar choose(mask which, scalar yes, scalar no) {
    return make_scalar(select_real(which, real_part(yes), real_part(no)),
                       select_real(which, imaginary_part(yes), imaginary_part(no)));
}

INLINE scalar multiplied(scalar a, scalar b) {
#if IS_COMPLEX
    return make_scalar(multiply_add(a.re, b.re, -(a.im * b.im)), multiply_add(a.re, b.im, a.im * b.re));
#else
    return a * b;
#endif
}

/* c - a b */
INLINE scalar minus_product(scalar c, scalar a, scalar b) {
#if IS_COMPLEX
    return make_scalar(multiply_add(a.im, b.im, multiply_subtract(a.re, b.re, c.re)),
                       multiply_subtract(a.im, b.re, multiply_subtract(a.re, b.im, c.im)));
#else
    return multiply_subtract(a, b, c);
#endif
}

/* c + a b */
INLINE scalar plus_product(scalar c, scalar a, scalar b) {
#if IS_COMPLEX
    return make_scalar(multiply_subtract(a.im, b.im, multiply_add(a.re, b.re, c.re)),
                       multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im)));
#else
    return multiply_add(a, b, c);
#endif
}

/* c + conj(a) b */
INLINE scalar plus_inner(scalar c, scalar a, scalar b) {
#if IS_COMPLEX
    return make_scalar(multiply_add(a.im, b.im, multiply_add(a.re, b.re, c.re)),
                       multiply_subtract(a.im, b.re, multiply_add(a.re, b.im, c.im)));
#else
    return multiply_add(a, b, c);
#endif
}

/* c + z by */
INLINE scalar plus_scaled(scalar c, scalar z, real by) {
    return make_scalar(multiply_add(real_part(z), by, real_part(c)),
                       multiply_add(imaginary_part(z), by, imaginary_part(c)));
}

INLINE scalar added(scalar a, scalar b) {
    return make_scalar(real_part(a) + real_part(b), imaginary_part(a) + imaginary_part(b));
}

/* sum + Re(conj(a) b) */
INLINE real plus_real_inner(real sum, scalar a, scalar b) {
    sum = multiply_add(real_part(a), real_part(b), sum);
    return IS_COMPLEX ? multiply_add(imaginary_part(a), imaginary_part(b), sum) : sum;
}

INLINE real plus_square(real sum, scalar z) { return plus_real_inner(sum, z, z); }

INLINE real square_of(scalar z) {
    const real square = real_part(z) * real_part(z);
    return IS_COMPLEX ? multiply_add(imaginary_part(z), imaginary_part(z), square) : square;
}

INLINE real largest_part(scalar z) {
    return IS_COMPLEX ? larger(absolute(real_part(z)), absolute(imaginary_part(z))) : absolute(real_part(z));
}

/* 1 / sqrt(x) = r (1 - e)^(-1/2), by as much of the series as the estimate r needs. */
INLINE real moderate_inverse_root(real x) {
    const number coefficients[] = {0.5F, 0.375F, 0.3125F};
    enum { TERMS = MANTISSA_BITS / INVERSE_ROOT_BITS };
    const real r = estimated_inverse_root(x);
    if ((int)INVERSE_ROOT_BITS >= MANTISSA_BITS) return r;
    const real e = multiply_subtract(x * r, r, real_of(1));
    real series = real_of(coefficients[TERMS - 1]);
    UNROLLED_FOR (int k = TERMS - 2; k >= 0; k--) series = multiply_add(e, series, real_of(coefficients[k]));
    return multiply_add(r * e, series, r);
}

/* |re| + |im|, by which LAPACK compares pivots. */
INLINE real magnitude(scalar z) {
    return IS_COMPLEX ? absolute(real_part(z)) + absolute(imaginary_part(z)) : absolute(real_part(z));
}

INLINE mask is_zero(scalar z) { return magnitude(z) == 0; }

/* A probe starts at 0 and stays there until it has seen a NaN or an Inf. */
INLINE real probed(real probe, scalar z) {
    probe = multiply_add(real_part(z), real_of(0), probe);
    return IS_COMPLEX ? multiply_add(imaginary_part(z), real_of(0), probe) : probe;
}
INLINE mask saw_non_finite(real probe) { return probe != 0; }

INLINE integer clamped(integer i, int low, int high) {
    return select_integer(i < low, integer_of(low), select_integer(i > high, integer_of(high), i));
}

/* 2^e, for 1 - EXPONENT_BIAS <= e <= EXPONENT_BIAS. */
INLINE real power_of_two(integer e) { return from_exponent_field(e + EXPONENT_BIAS); }

/* An e for which 2^-e is normal, from an exponent field. */
INLINE integer unbiased(integer field) {
    return select_integer(field < 2 * EXPONENT_BIAS, field, integer_of(2 * EXPONENT_BIAS - 1)) -
           EXPONENT_BIAS;
}

/* The e that brings x 2^-e near 1: within [1, 2), or between ulp and 8 at the ends of the range. */
INLINE integer exponent_of(real x) { return unbiased(exponent_field(x)); }

/* Exact factors that take numbers of some size near 1, and back. */
typedef struct {
    real down, up;
} scaling;

INLINE scaling scaling_for(real size) {
    const integer e = clamped(exponent_of(size), 1 - EXPONENT_BIAS, EXPONENT_BIAS);
    const scaling result = {power_of_two(-e), power_of_two(e)};
    return result;
}

/* 1 / d as an exact scaling and a moderate factor, so that neither a subnormal d nor |d|² overflows.
   Dividing by zero gives zero. */
typedef struct {
    real scale;
    scalar factor;
} divisor;

/* `size` is magnitude(d), or has its exponent. */
INLINE divisor sized_divisor(scalar d, real size) {
    /* To just under 1, so that a scaled dividend overflows only if the quotient does. */
    const real scale = power_of_two(-unbiased(exponent_field(size) + 1));
    const scalar near_one = scaled(d, scale);
#if IS_COMPLEX
    const real never_zero = real_of((number)(IS_DOUBLE ? 1e-100 : 1e-30)); /* else lost in rounding */
    const real square =
        multiply_add(near_one.re, near_one.re, multiply_add(near_one.im, near_one.im, never_zero));
    const divisor result = {scale, scaled(conjugated(near_one), moderate_reciprocal(square))};
#else
    const divisor result = {scale, select_real(d == 0, real_of(0), moderate_reciprocal(near_one))};
#endif
    return result;
}

INLINE divisor divisor_of(scalar d) { return sized_divisor(d, magnitude(d)); }

INLINE scalar divided(scalar z, divisor by) { return multiplied(scaled(z, by.scale), by.factor); }
