/* Threefry-2x32 with 20 rounds: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
 */
#pragma once
#include "kernel/words.h"

/* A key, a counter or a block. As a 64-bit number, `first` is the high word. */
typedef struct {
    u32 first, second;
} pair;

INLINE pair pair_of(u32 first, u32 second) {
    const pair result = {first, second};
    return result;
}

INLINE pair counter_of(u64 index) { return pair_of((u32)(index >> 32), (u32)index); }

INLINE pair mixed(pair x, int rotation, u32 one) {
    const u32 sum = multiplier_sum(x.first, x.second, one);
    return pair_of(sum, rotated_left(x.second, rotation) ^ sum);
}

INLINE pair injected(pair x, u32 first, u32 second, u32 one) {
    return pair_of(multiplier_sum(x.first, first, one), multiplier_sum(x.second, second, one));
}

/* The block for a counter whose low word is `ahead` more, which is all that a loop over counters changes. */
INLINE pair threefry_ahead(pair key, pair counter, u32 ahead, u32 one) {
    const u32 schedule[3] = {key.first, key.second, key.first ^ key.second ^ 0x1BD11BDA};
    pair x = pair_of(counter.first + key.first, multiplier_sum(ahead, counter.second + key.second, one));
    UNROLLED_FOR (int g = 1; g <= 5; g++) {
        x = mixed(x, g % 2 ? 13 : 17, one);
        x = mixed(x, g % 2 ? 15 : 29, one);
        x = mixed(x, g % 2 ? 26 : 16, one);
        x = mixed(x, g % 2 ? 6 : 24, one);
        x = injected(x, schedule[g % 3], schedule[(g + 1) % 3] + g, one);
    }
    return x;
}

INLINE pair threefry(pair key, pair counter, u32 one) {
    return threefry_ahead(key, pair_of(counter.first, 0), counter.second, one);
}
