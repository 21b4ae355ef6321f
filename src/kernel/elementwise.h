/* Floating arithmetic on one element, for a GPU thread or for a CPU loop that the compiler vectorises, which
   a branch or a library call would prevent. */
#pragma once
#include "kernel/one_lane.h"
#include "kernel/words.h"

/* As wide as `real`. */
#if IS_DOUBLE
typedef u64 word;
#else
typedef u32 word;
#endif
enum { WORD_BITS = 8 * NUMBER_BYTES };

INLINE word high_product(word a, word b) {
    return IS_DOUBLE ? (word)high_product_64(a, b) : (word)high_product_32((u32)a, (u32)b);
}

#ifdef CPU_KERNEL_SUFFIX
/* Whether to compute what only the elements with `condition` need. */
INLINE bool may_need(bool condition) { return (void)condition, true; }
INLINE real blend(bool which, real yes, real no) {
    return from_bits(bits_of(no) ^ ((bits_of(yes) ^ bits_of(no)) & -(number_bits)which));
}
#else
INLINE bool may_need(bool condition) { return condition; }
INLINE real blend(bool which, real yes, real no) { return which ? yes : no; }
#endif

/* a b + c, fused if the processor can. */
INLINE real product_sum(real a, real b, real c) {
#if defined(CPU_KERNEL_SUFFIX) && !defined(__FP_FAST_FMA) && !defined(__FMA__) && !defined(__aarch64__)
    return a * b + c;
#else
    return multiply_add(a, b, c);
#endif
}

/* The highest degree comes first. */
INLINE real polynomial(const real *coefficients, int count, real x) {
    real sum = coefficients[0];
    UNROLLED_FOR (int i = 1; i < count; i++) sum = product_sum(sum, x, coefficients[i]);
    return sum;
}

/* √x for a positive normal x. A GPU's full root has a call for the others, which costs even when not made. */
INLINE real moderate_root(real x) {
#if defined(__CUDA_ARCH__) && !IS_DOUBLE
    const real inverse = estimated_inverse_root(x), root = x * inverse;
    return multiply_add(multiply_subtract(root, root, x), inverse / 2, root); /* Newton's step */
#else
    return square_root(x);
#endif
}

/* ln x for a positive normal x, within about two ulps of max(|ln x|, 1). */
INLINE real moderate_logarithm(real x) {
    const real ln_2 = (real)0.6931471805599453;
#if defined(__CUDA_ARCH__) && !IS_DOUBLE
    real binary;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(binary) : "f"(x));
    return binary * ln_2;
#else
    /* x = 2^e m with m in [√½, √2), and ln m = 2 atanh s = 2 (s + s³/3 + ...) with s = (m - 1) / (m + 1) */
    const word root_half = bits_of((real)0.7071067811865476), shifted = bits_of(x) + bits_of(1) - root_half;
    const real e = (real)((int)(shifted >> MANTISSA_BITS) - EXPONENT_BIAS);
    const real m = from_bits((number_bits)((shifted & (((word)1 << MANTISSA_BITS) - 1)) + root_half));
    const real s = (m - 1) / (m + 1);
    real series = 0;
    UNROLLED_FOR (int power = IS_DOUBLE ? 21 : 9; power > 0; power -= 2)
        series = product_sum(series, s * s, 2 / (real)power);
    return product_sum(e, ln_2, s * series);
#endif
}
