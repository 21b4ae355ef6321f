/* `real`, `integer` and `mask` where each SIMD lane has its own matrix. one_lane.h has the same names. */
#pragma once
#include "kernel/simd.h"

typedef vector real;
typedef bits_vector integer;
typedef bits_vector mask;

INLINE real real_of(number x) { return (real){EACH_LANE(SAME, x)}; }
INLINE integer integer_of(int i) { return (integer){EACH_LANE(SAME, i)}; }
INLINE real real_of_integer(integer i) { return __builtin_convertvector(i, real); }
INLINE real from_bits(integer bits) { return (real)bits; }

/* GCC makes one blend of this sum, but three operations of the same with |. */
INLINE integer select_integer(mask which, integer yes, integer no) { return (which & yes) + (~which & no); }
INLINE real select_real(mask which, real yes, real no) {
    return (real)select_integer(which, (integer)yes, (integer)no);
}

INLINE bool any(mask which) { return any_set(which); }

INLINE integer exponent_field(real x) { return ((integer)x & ALL_BUT_SIGN) >> MANTISSA_BITS; }
INLINE real from_exponent_field(integer field) { return (real)(field << MANTISSA_BITS); }

INLINE real absolute(real x) { return (real)((integer)x & ALL_BUT_SIGN); }
INLINE real multiply_add(real a, real b, real c) { return fused(a, b, c, false); }
INLINE real multiply_subtract(real a, real b, real c) { return fused(a, b, c, true); } /* c - a b */
INLINE real moderate_reciprocal(real x) { return 1 / x; }

INLINE real with_sign_of(real size, real sign) {
    return (real)(((integer)size & ALL_BUT_SIGN) | ((integer)sign & ~ALL_BUT_SIGN));
}

#if VECTOR_BYTES > 16
INLINE real larger(real a, real b) { return INTRINSIC(max)(a, b); }
INLINE real square_root(real x) { return INTRINSIC(sqrt)(x); }
#else
INLINE real larger(real a, real b) { return select_real(a > b, a, b); }
INLINE real square_root(real x) {
    for (int lane = 0; lane < LANES; lane++) x[lane] = MATH(sqrt)(x[lane]);
    return x;
}
#endif

#if VECTOR_BYTES == 64
enum { INVERSE_ROOT_BITS = 14 };
INLINE real estimated_inverse_root(real x) { return INTRINSIC(rsqrt14)(x); }
#else
enum { INVERSE_ROOT_BITS = MANTISSA_BITS };
INLINE real estimated_inverse_root(real x) { return 1 / square_root(x); }
#endif

/* Of 0 or a normal number. With x = 2^e m and m near 1, log m = 2 (s + s³/3 + ...) for s = (m - 1) / (m + 1).
 */
INLINE real logarithm(real x) {
    enum { TERMS = IS_DOUBLE ? 11 : 5 };
    const integer field = exponent_field(x * (number)M_SQRT2);
    const real m = x * from_exponent_field(2 * EXPONENT_BIAS - field), s = (m - 1) / (m + 1);
    real series = real_of(0);
    UNROLLED_FOR (int k = TERMS - 1; k >= 0; k--)
        series = multiply_add(series, s * s, real_of((number)2 / (number)(2 * k + 1)));
    const real result =
        multiply_add(real_of_integer(field - EXPONENT_BIAS), real_of((number)M_LN2), s * series);
    return select_real(x == 0, real_of(-INFINITY), result);
}
