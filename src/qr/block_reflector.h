/* A reflector from a column of any length, made by a whole block. Shared memory starts with a real for each
   warp. */
#pragma once
#include "kernel/block_reduce.h"
#include "qr/reflector.h"

INLINE real pooled_sum(real own) { return block_sum(own, (real *)shared_memory()); }
INLINE real pooled_largest(real own) { return block_largest(own, (real *)shared_memory()); }
INLINE bool pooled_any(mask own) { return own; } /* which follows from sums that all threads have */

/* Leaves `head` for the caller to fill, and v below it. Ends with a barrier. */
INLINE reflector make_reflector(view head, int rows) {
    const int first = MIN(1 + thread_index(), rows), length = CEIL_DIV(rows - first, THREADS);
    const view own = make_view(at(head, length ? first : 0, 0), head.row_step * THREADS, 0);
    const reflector h = reflector_for(*head.data, own, length);
    ROLLED_FOR (int i = 0; i < length; i++) *at(own, i, 0) = multiplied(*at(own, i, 0), h.by.factor);
    barrier();
    return h;
}
