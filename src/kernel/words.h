/* Unsigned arithmetic, for a GPU thread or for a CPU loop that the compiler vectorises. */
#pragma once
#include "kernel/base.h"

typedef unsigned u32;
typedef unsigned long long u64;

/* By 1 to 31 places. */
INLINE u32 rotated_left(u32 x, int places) { return x << places | x >> (32 - places); }

/* a + b, given a 1 that the compiler cannot see. On NVIDIA's GPUs it then runs on the multiplier, and leaves
   the integer pipe to shifts and logic. */
INLINE u32 multiplier_sum(u32 a, u32 b, u32 one) {
#ifdef __CUDA_ARCH__
    u32 sum;
    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(one), "r"(b));
    return sum;
#else
    (void)one;
    return a + b;
#endif
}

/* The upper half of a product. Vectors have no wider multiplication than 32 × 32 bits. */
INLINE u32 high_product_32(u32 a, u32 b) { return (u32)((u64)a * b >> 32); }
INLINE u64 high_product_64(u64 a, u64 b) {
    const u64 a0 = (u32)a, a1 = a >> 32, b0 = (u32)b, b1 = b >> 32;
    const u64 middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (u32)middle) >> 32);
}

/* An aligned integer of 1, 2, 4 or 8 bytes. */
INLINE u64 load_unsigned(const char *from, int bytes) {
    if (bytes == 1) return *(const unsigned char *)from;
    if (bytes == 2) return *(const unsigned short *)from;
    return bytes == 4 ? *(const u32 *)from : *(const u64 *)from;
}

INLINE void store_unsigned(char *to, int bytes, u64 value) {
    if (bytes == 1) *(unsigned char *)to = (unsigned char)value;
    if (bytes == 2) *(unsigned short *)to = (unsigned short)value;
    if (bytes == 4) *(u32 *)to = (u32)value;
    if (bytes == 8) *(u64 *)to = value;
}

/* What a GPU thread stores in one instruction. */
typedef struct __attribute__((aligned(16))) {
    u32 words[4];
} wide_unit;
