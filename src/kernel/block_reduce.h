/* Sums and maxima over a block, given to all of its threads. `room` is a real for each warp, in shared
   memory. */
#pragma once
#include "kernel/team.h"

INLINE void share_warp_results(real own, real *room) {
    barrier(); /* the last result may still be being read */
    if (thread_index() % WARP == 0) room[thread_index() / WARP] = own;
    barrier();
}

INLINE real block_sum(real value, real *room) {
    share_warp_results(lanes_sum(value, WARP), room);
    real sum = room[0];
    UNROLLED_FOR (int warp = 1; warp < THREADS / WARP; warp++) sum += room[warp];
    return sum;
}

INLINE real block_largest(real value, real *room) {
    share_warp_results(lanes_largest(value, WARP), room);
    real largest = room[0];
    UNROLLED_FOR (int warp = 1; warp < THREADS / WARP; warp++) largest = larger(largest, room[warp]);
    return largest;
}
