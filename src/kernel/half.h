/* The 16-bit floating types, as bit patterns. Conversions round to nearest even, and have no branches, so
   that loops over them vectorise. */
#pragma once
#include "kernel/words.h"

INLINE u32 bits_of_float(float x) {
    u32 bits;
    memcpy(&bits, &x, sizeof x);
    return bits;
}

INLINE float float_from_bits(u32 bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

enum { FLOAT_INFINITY = 0x7f800000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, BFLOAT_NAN = 0x7fc0 };

/* float16's exponent bias is this much less than float32's. */
enum { HALF_REBIAS = 112 << 23 };

INLINE u32 blend_32(bool which, u32 yes, u32 no) { return no ^ ((yes ^ no) & -(u32)which); }
INLINE u32 rounded_shift(u32 x, int places) {
    return (x + (1U << (places - 1)) - 1 + (x >> places & 1)) >> places;
}

INLINE u32 bfloat_of(float x) {
    const u32 bits = bits_of_float(x);
    return blend_32((bits & 0x7fffffff) > FLOAT_INFINITY, BFLOAT_NAN, rounded_shift(bits, 16));
}

INLINE float from_bfloat(u32 bits) { return float_from_bits(bits << 16); }

/* Next to 0.5, float32 has the spacing of float16's subnormals. */
INLINE u32 half_of(float x) {
    const u32 bits = bits_of_float(x), size = bits & 0x7fffffff;
    const u32 subnormal = bits_of_float(float_from_bits(size) + 0.5F) - bits_of_float(0.5F);
    const u32 normal = rounded_shift(size - HALF_REBIAS, 13);
    const u32 number = blend_32(size < HALF_REBIAS + (1 << 23), subnormal, MIN(normal, (u32)HALF_INFINITY));
    return (bits >> 16 & 0x8000) | blend_32(size > FLOAT_INFINITY, HALF_NAN, number);
}

INLINE float from_half(u32 bits) {
    const u32 size = bits & 0x7fff;
    const u32 subnormal = bits_of_float(float_from_bits(bits_of_float(0.5F) + size) - 0.5F);
    const u32 normal = (size << 13) + blend_32(size < HALF_INFINITY, HALF_REBIAS, 2 * HALF_REBIAS);
    return float_from_bits((bits & 0x8000) << 16 | blend_32(size < 1 << 10, subnormal, normal));
}
