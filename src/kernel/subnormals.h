/* Intel's processors take a hundred cycles for each subnormal result, so work that cannot miss them may flush
   them to zero. */
#pragma once
#include "kernel/base.h"

#if defined(CPU_KERNEL_SUFFIX) && defined(__x86_64__)
#include <xmmintrin.h>

INLINE void flush_subnormals(bool on) {
    __asm__ volatile("" ::: "memory"); /* so that work on memory stays on its side */
    _MM_SET_FLUSH_ZERO_MODE(on ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
    __asm__ volatile("" ::: "memory");
}
#else
INLINE void flush_subnormals(bool on) { (void)on; }
#endif
