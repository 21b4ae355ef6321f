/* The scalar loop that the CPU's words are measured against: Random123's function, a block at a time. */
#include "random/threefry.h"

void threefry_loop(const u32 key[2], u32 *words, i64 count) {
    const pair held = pair_of(key[0], key[1]);
    for (i64 i = 0; i < count; i++) {
        const pair block = threefry(held, counter_of(i), 1);
        words[i] = block.first ^ block.second;
    }
}
