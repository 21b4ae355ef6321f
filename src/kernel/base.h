/* What host code and kernels share. Kernels are in the common subset of C23 and C++17, and include no system
   header, because GPU compilers take them at run time. */
#pragma once

#if defined(__CUDACC__) || defined(__HIP__)
#define ON_GPU
#endif
#ifdef __HIP__
#define memcpy __builtin_memcpy /* HIP's own is a loop over bytes */
#endif

#ifdef ON_GPU
#define INLINE static __device__ __forceinline__
#define UNROLLED_FOR _Pragma("unroll") for
#define ROLLED_FOR _Pragma("unroll 1") for
#define FOR_BY_4 _Pragma("unroll 4") for
#define FOR_BY_16 _Pragma("unroll 16") for
/* A loop over a matrix's sides, which GPU kernels, and CPU kernels with FIXED_SIZES, know when compiled. */
#define SIZED_FOR UNROLLED_FOR
#else
#include <math.h>
#include <string.h>
#if defined(CPU_KERNEL_SUFFIX) && !defined(QUICK_BUILD)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR _Pragma("GCC unroll 64") for
#else
#define INLINE static inline
#define UNROLLED_FOR for
#endif
#define ROLLED_FOR for
#define FOR_BY_4 for
#define FOR_BY_16 for
#ifdef FIXED_SIZES
#define SIZED_FOR UNROLLED_FOR
#else
#define SIZED_FOR for
#endif
#endif

/* An unrolled loop from `first` to `end` - 1, where `first` is a constant only once an outer loop is
   unrolled. Given that as a bound, NVRTC may leave a loop, and the registers that it indexes become memory.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here */
#define UNROLLED_FROM(index, first, end)                                                                     \
    UNROLLED_FOR (int index = 0; index < (end); index++)                                                     \
        if (index >= (first))
/* NOLINTEND(bugprone-macro-parentheses) */

typedef long long i64;

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define ROUND_UP(a, b) (CEIL_DIV(a, b) * (b))
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* The values of TYPE, for which each kernel is compiled. */
#define F32 1
#define F64 2
#define C64 3
#define C128 4

/* Pivots are int32. The margin lets loops over rows step past the end without overflow. */
enum { MOST_ROWS = 2147000000 };

/* Values of `info`, as in shoal.h. */
enum { NOT_FINITE = -1, NO_CONVERGENCE = -2, BAD_PIVOTS = -3, BAD_OFFSETS = -4 };
