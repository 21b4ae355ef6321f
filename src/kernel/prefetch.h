/* A CPU overlaps memory with arithmetic only if it asks for later matrices little by little while it works. A
   GPU has other warps for that. */
#pragma once
#include "kernel/operand.h"
#include "kernel/scalar.h"

#if defined(FIXED_SIZES) || !defined(SIMD_LANES)
#define IS_UNROLLED true /* and so makes one request for each element */
#else
#define IS_UNROLLED false
#endif

typedef struct {
    size_t input, output; /* addresses, which may pass the arrays' ends */
    size_t input_step, output_step, start;
} prefetcher;

/* `bytes` is the size of one matrix in each of two operands; it helps only if they are packed. A request is
   for one element's share of the next group. */
INLINE prefetcher prefetcher_after(group g, const operand *input, const operand *output, i64 bytes) {
    enum { LEAD = 4096 };
    const size_t offset = g.first * bytes + g.count * bytes + LEAD, start = (size_t)input->data + offset;
    const prefetcher result = {start, (size_t)output->data + offset, sizeof(scalar), sizeof(scalar), start};
    return result;
}

/* The same for a kernel that makes any number of requests, which then share out the next group evenly. The
   last group's prefetcher, or one of zeros, tells how many there are. */
INLINE void pace(prefetcher *ahead, group g, const operand *input, i64 input_bytes, const operand *output,
                 i64 output_bytes) {
    prefetcher next = prefetcher_after(g, input, input, input_bytes);
    next.output = prefetcher_after(g, output, output, output_bytes).output;
    if (!IS_UNROLLED && ahead->input != ahead->start) {
        const size_t requests = (ahead->input - ahead->start) / ahead->input_step;
        next.input_step = CEIL_DIV((size_t)(g.count * input_bytes), requests);
        next.output_step = CEIL_DIV((size_t)(g.count * output_bytes), requests);
    }
    *ahead = next;
}

/* Makes a request once `known` has been computed. Without that tie the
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
    ahead->input += ahead->input_step;
    ahead->output += ahead->output_step;
}

#ifdef SIMD_LANES
/* Transposing takes long enough that prefetching has to go on meanwhile. */
INLINE void prefetch_for_square(prefetcher *ahead) {
    UNROLLED_FOR (int e = 0; e < CEIL_DIV(LANES / PARTS, 3); e++) prefetch_element(ahead, scalar_of(0));
}
#endif

#define NO_PREFETCH ((prefetcher *)0)
