/* The widest vectors of the instruction set that a CPU kernel is being built for. */
#pragma once
#include "kernel/precision.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define INTRINSIC_PS(name) _mm512_##name##_ps
#define INTRINSIC_PD(name) _mm512_##name##_pd
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define INTRINSIC_PS(name) _mm256_##name##_ps
#define INTRINSIC_PD(name) _mm256_##name##_pd
#else
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#endif

#if IS_DOUBLE
#define INTRINSIC INTRINSIC_PD
#else
#define INTRINSIC INTRINSIC_PS
#endif

#define LANES (VECTOR_BYTES / NUMBER_BYTES)

typedef number vector __attribute__((vector_size(VECTOR_BYTES)));
typedef number_bits bits_vector __attribute__((vector_size(VECTOR_BYTES)));

#define SHUFFLE __builtin_shufflevector

/* f(0, s), f(1, s), ... for each lane, since a shuffle's indices must be literal. */
#define TWO_LANES(f, s, i) f(i, s), f((i) + 1, s)
#define FOUR_LANES(f, s, i) TWO_LANES(f, s, i), TWO_LANES(f, s, (i) + 2)
#define EIGHT_LANES(f, s, i) FOUR_LANES(f, s, i), FOUR_LANES(f, s, (i) + 4)
#if LANES == 2
#define EACH_LANE(f, s) TWO_LANES(f, s, 0)
#elif LANES == 4
#define EACH_LANE(f, s) FOUR_LANES(f, s, 0)
#elif LANES == 8
#define EACH_LANE(f, s) EIGHT_LANES(f, s, 0)
#else
#define EACH_LANE(f, s) EIGHT_LANES(f, s, 0), EIGHT_LANES(f, s, 8)
#endif
#define SAME(i, value) (value)
#define LANE_NUMBER(i, unused) (i)

INLINE vector fused(vector a, vector b, vector c, bool subtract) {
#if VECTOR_BYTES > 16
    return subtract ? INTRINSIC(fnmadd)(a, b, c) : INTRINSIC(fmadd)(a, b, c);
#else
    return subtract ? c - a * b : c + a * b;
#endif
}

INLINE bool any_set(bits_vector which) {
#if VECTOR_BYTES == 64
    return _mm512_test_epi32_mask((__m512i)which, (__m512i)which);
#elif VECTOR_BYTES == 32
    return INTRINSIC(movemask)((vector)which);
#else
    number_bits seen = 0;
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++) seen |= which[lane];
    return seen;
#endif
}

/* These touch only the first `count` numbers, 1 to LANES, which need not be aligned as a vector. */
INLINE vector load_first(const number *source, int count) {
    vector v = {0};
    if (count == LANES) {
        memcpy(&v, source, sizeof v);
        return v;
    }
#if VECTOR_BYTES == 64
    v = INTRINSIC(maskz_loadu)((1U << count) - 1, source);
#elif VECTOR_BYTES == 32
    v = INTRINSIC(maskload)(source, (__m256i)((bits_vector){EACH_LANE(LANE_NUMBER, 0)} < count));
#else
    UNROLLED_FOR (int lane = 0; lane < LANES - 1; lane++) v[lane] = lane < count ? source[lane] : 0;
#endif
    return v;
}

INLINE void store_first(number *target, vector v, int count) {
    if (count == LANES) {
        memcpy(target, &v, sizeof v);
        return;
    }
#if VECTOR_BYTES == 64
    INTRINSIC(mask_storeu)(target, (1U << count) - 1, v);
#else /* AVX2's masked store is very slow on AMD */
    UNROLLED_FOR (int lane = 0; lane < LANES - 1; lane++)
        if (lane < count) target[lane] = v[lane];
#endif
}

typedef int int_vector __attribute__((vector_size(4 * LANES)));

INLINE bits_vector load_ints(const int *source) {
    int_vector v;
    memcpy(&v, source, sizeof v);
    return __builtin_convertvector(v, bits_vector);
}

INLINE void store_ints(int *target, bits_vector v) {
    const int_vector narrow = __builtin_convertvector(v, int_vector);
    memcpy(target, &narrow, sizeof narrow);
}

/* Seen as 2×2 blocks of `s` lanes, the pair (a, b) is transposed. */
#define UPPER_BLOCKS(i, s) ((i) & (s) ? LANES + (i) - (s) : (i))
#define LOWER_BLOCKS(i, s) ((i) & (s) ? LANES + (i) : ((i) + (s)) % LANES)
#define EXCHANGED(blocks, a, b, s)                                                                           \
    ((s) == 1   ? SHUFFLE(a, b, EACH_LANE(blocks, 1))                                                        \
     : (s) == 2 ? SHUFFLE(a, b, EACH_LANE(blocks, 2))                                                        \
     : (s) == 4 ? SHUFFLE(a, b, EACH_LANE(blocks, 4))                                                        \
                : SHUFFLE(a, b, EACH_LANE(blocks, 8)))

/* Transposes a square of LANES / parts vectors, whose elements have `parts` numbers. When only its first
   vectors are wanted, going from wide blocks to narrow ones lets the compiler drop the most work; when only
   its first vectors are given, the other way does. */
INLINE void transpose_vectors(vector *v, int parts, bool wide_first) {
    UNROLLED_FOR (int round = 1; round < LANES / parts; round *= 2) {
        const int apart = wide_first ? LANES / parts / 2 / round : round;
        UNROLLED_FOR (int i = 0; i < LANES / parts; i++) {
            if (i & apart) continue;
            const vector a = v[i], b = v[i + apart];
            v[i] = EXCHANGED(UPPER_BLOCKS, a, b, apart * parts);
            v[i + apart] = EXCHANGED(LOWER_BLOCKS, a, b, apart * parts);
        }
    }
}
