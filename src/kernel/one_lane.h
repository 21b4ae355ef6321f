/* `real`, `integer` and `mask` where a thread works on one matrix. many_lanes.h has the same names. */
#pragma once
#include "kernel/precision.h"

typedef number real;
typedef int integer;
typedef bool mask;

INLINE real real_of(number x) { return x; }
INLINE integer integer_of(int i) { return i; }
INLINE real real_of_integer(integer i) { return (real)i; }
INLINE real select_real(mask which, real yes, real no) { return which ? yes : no; }
INLINE integer select_integer(mask which, integer yes, integer no) { return which ? yes : no; }

INLINE bool any(mask which) { return which; }

INLINE number_bits bits_of(real x) {
    number_bits bits;
    memcpy(&bits, &x, sizeof x);
    return bits;
}

INLINE real from_bits(number_bits bits) {
    real x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

INLINE integer exponent_field(real x) { return (int)(bits_of(x) >> MANTISSA_BITS) & (2 * EXPONENT_BIAS + 1); }
INLINE real from_exponent_field(integer field) { return from_bits((number_bits)field << MANTISSA_BITS); }

INLINE real absolute(real x) { return MATH(fabs)(x); }
INLINE real multiply_add(real a, real b, real c) { return MATH(fma)(a, b, c); }
INLINE real multiply_subtract(real a, real b, real c) { return MATH(fma)(-a, b, c); } /* c - a b */
INLINE real square_root(real x) { return MATH(sqrt)(x); }
INLINE real logarithm(real x) { return MATH(log)(x); }

INLINE real with_sign_of(real size, real sign) { return MATH(copysign)(size, sign); }

/* "Moderate" arguments and their results are normal numbers. These skip the branches that a full division or
   root takes for others. */
#ifdef __CUDACC__
enum { INVERSE_ROOT_BITS = 20 };
INLINE real larger(real a, real b) { return MATH(fmax)(a, b); } /* either, if one is NaN */

/* Within about an ulp. */
INLINE real rough_reciprocal(real x) {
    real r;
#if IS_DOUBLE
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    const real e = fma(-x, r, 1.0);
    r = fma(r, fma(e, e, e), r);
#else
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
#endif
    return r;
}

INLINE real moderate_reciprocal(real x) {
    const real r = rough_reciprocal(x);
    return multiply_add(r, multiply_add(-x, r, 1), r); /* Newton's step */
}

INLINE real estimated_inverse_root(real x) {
    real r;
#if IS_DOUBLE
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
#else
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
#endif
    return r;
}
#else
enum { INVERSE_ROOT_BITS = MANTISSA_BITS };
INLINE real larger(real a, real b) { return a > b ? a : b; } /* fmax would be a call */
INLINE real rough_reciprocal(real x) { return 1 / x; }
INLINE real moderate_reciprocal(real x) { return 1 / x; }
INLINE real estimated_inverse_root(real x) { return 1 / square_root(x); }
#endif
