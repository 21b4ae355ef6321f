/* Running sums over the threads of a block, with a u64 of shared memory for each warp. */
#pragma once
#include "kernel/simt.h"
#include "vbe/table.h"

typedef struct {
    u64 before, total; /* of the lower threads' values, and of all */
} scanned;

INLINE u64 shuffle_u64(u64 value, int lane) {
    const unsigned low = shuffle_word((int)value, lane, WARP),
                   high = shuffle_word((int)(value >> 32), lane, WARP);
    return (u64)high << 32 | low;
}

INLINE scanned block_scan(u64 value) {
    const int lane = thread_index() % WARP, warp = thread_index() / WARP;
    u64 *warp_totals = (u64 *)shared_memory(), sum = value;
    UNROLLED_FOR (int distance = 1; distance < WARP; distance *= 2) {
        const u64 lower = shuffle_u64(sum, MAX(lane - distance, 0));
        if (lane >= distance) sum += lower;
    }
    barrier(); /* the last totals may still be being read */
    if (lane == WARP - 1) warp_totals[warp] = sum;
    barrier();
    scanned result = {sum - value, 0};
    UNROLLED_FOR (int other = 0; other < THREADS / WARP; other++) {
        if (other < warp) result.before += warp_totals[other];
        result.total += warp_totals[other];
    }
    return result;
}
