/* A CPU overlaps memory with arithmetic only if it asks for later matrices little by little while it works. A
   GPU has other warps for that. */
#pragma once
#include "kernel/operand.h"
#include "kernel/scalar.h"

typedef struct {
    size_t input, output; /* addresses, which may pass the arrays' ends */
} prefetcher;

/* `bytes` is the size of one matrix in each of two operands; it helps only if they are packed. */
INLINE prefetcher prefetcher_after(group g, const operand *input, const operand *output, i64 bytes) {
    enum { LEAD = 4096 };
    const size_t offset = g.first * bytes + g.count * bytes + LEAD;
    const prefetcher result = {(size_t)input->data + offset, (size_t)output->data + offset};
    return result;
}

/* Asks for one element's share of the next group, once `known` has been computed. Without that tie the
   compiler gathers the requests of unrolled code in one place. */
INLINE void prefetch_element(prefetcher *ahead, scalar known) {
    (void)known;
#if defined(FIXED_SIZES) && defined(__x86_64__)
    __asm__("" : "+r"(ahead->input), "+r"(ahead->output) : "v"(real_part(known)));
#endif
#ifdef SIMD_LANES
    UNROLLED_FOR (size_t line = 0; line < sizeof(scalar); line += 64) {
        /* NOLINTBEGIN(performance-no-int-to-ptr): these addresses are never read */
        __builtin_prefetch((const void *)(ahead->input + line), 0, 2);
        __builtin_prefetch((const void *)(ahead->output + line), 0, 2);
        /* NOLINTEND(performance-no-int-to-ptr) */
    }
#endif
    ahead->input += sizeof(scalar);
    ahead->output += sizeof(scalar);
}
