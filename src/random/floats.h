/* Floating values from random bits, as jax.random makes them. 16-bit formats are computed in float32. */
#pragma once
#include "kernel/half.h"
#include "random/inverse_erf.h"
#include "random/job.h"

INLINE int mantissa_bits(int format) {
    return format == HALF_FORMAT ? 10 : format == BFLOAT_FORMAT ? 7 : MANTISSA_BITS;
}

/* The distance from 1 to the next number. */
INLINE real spacing(int format) { return from_exponent_field(EXPONENT_BIAS - mantissa_bits(format)); }

INLINE word encoded(int format, real x) {
    if (format == FULL_FORMAT) return bits_of(x);
    return format == HALF_FORMAT ? half_of((float)x) : bfloat_of((float)x);
}

INLINE real decoded(int format, word bits) {
    if (format == FULL_FORMAT) return from_bits((number_bits)bits);
    return format == HALF_FORMAT ? from_half((u32)bits) : from_bfloat((u32)bits);
}

INLINE real rounded(int format, real x) { return decoded(format, encoded(format, x)); }

/* In [0, 1): the top of a draw as wide as the format, or of 8 bits for bfloat16, is a mantissa in [1, 2). */
INLINE real fraction(int format, word bits) {
    const int drawn = format == HALF_FORMAT ? 16 : format == BFLOAT_FORMAT ? 8 : WORD_BITS;
    const word mantissa = bits << (WORD_BITS - drawn) >> (WORD_BITS - mantissa_bits(format));
    return from_bits((number_bits)(mantissa << (MANTISSA_BITS - mantissa_bits(format))) | bits_of(1)) - 1;
}

/* No width is negative, which does the work of JAX's max(low, value). */
INLINE real interval_width(int format, real low, real high) {
    const real width = rounded(format, high - low);
    return blend(width < 0, 0, width);
}

/* Normal with variance ½: erf⁻¹ of a uniform value that starts just above -1, and is exact. */
INLINE real narrow_normal(int format, word bits) {
    return inverse_erf(product_sum(fraction(format, bits), 2, spacing(format) / 2 - 1));
}

INLINE real standard_normal(int format, word bits) {
    return rounded(format, (real)1.4142135623730951) * rounded(format, narrow_normal(format, bits));
}

/* A second draw decides what lies within the spacing of the first. */
INLINE bool finely_below(int format, word coarse, word fine, real p) {
    return fraction(format, fine) * spacing(format) < rounded(format, p - fraction(format, coarse));
}
