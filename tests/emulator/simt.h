/* The emulator's side of kernel/simt.h. */
#pragma once
#include <stddef.h>
#include <stdlib.h>

#include "emulator/fibers.h"

static const emulated_block *current_block;

#define ENTRY(function, job_type)                                                                            \
    __attribute__((visibility("default"))) void kernel(const emulated_block *block) {                        \
        current_block = block;                                                                               \
        function((const job_type *)block->job, block->index);                                                \
    }

INLINE char *shared_memory(void) { return current_block->shared; }
INLINE int thread_index(void) {
    if (current_block->thread < 0 || current_block->thread >= THREADS) unreachable();
    return current_block->thread;
}
INLINE bool barrier_any(bool value) { return current_block->barrier(value); }
INLINE void barrier(void) { barrier_any(false); }
INLINE void barrier_from_anywhere(void) { barrier(); }

INLINE int shuffle_word(int word, int lane, int width) {
    return current_block->shuffle(word, (thread_index() & -width) | (lane & (width - 1)));
}
INLINE int butterfly_word(int word, int distance) {
    return current_block->shuffle(word, thread_index() ^ distance);
}

INLINE void warp_barrier(void) { butterfly_word(0, 1); }

INLINE bool any_in_warp(bool value) {
    int seen = value;
    for (int distance = 1; distance < WARP; distance *= 2) seen |= butterfly_word(seen, distance);
    return seen;
}

INLINE void copy_unit(char *to, const char *from, int bytes) {
    if (((size_t)to | (size_t)from) % bytes) abort(); /* a GPU would fault */
    memcpy(to, from, bytes);
}
