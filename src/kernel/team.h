/* What neighbouring GPU lanes do together. `width`, a power of two up to WARP, is how many. */
#pragma once
#include "kernel/one_lane.h"
#include "kernel/simt.h"

enum { SCALAR_WORDS = ELEMENT_BYTES / 4 };

INLINE scalar shuffle(scalar value, int lane, int width) {
    int words[SCALAR_WORDS];
    if (width == 1) return value;
    memcpy(words, &value, sizeof value);
    UNROLLED_FOR (int w = 0; w < SCALAR_WORDS; w++) words[w] = shuffle_word(words[w], lane, width);
    memcpy(&value, words, sizeof value);
    return value;
}

INLINE int smallest_word(int word, int width) { return ~largest_word(~word, width); }
INLINE bool any_lane(bool value, int width) { return largest_word(value, width); }

/* A pivot's claim: its magnitude's bits, which order even NaN, so that all lanes agree on a winner. */
typedef number_bits claim;
enum { NO_CLAIM = -1 };

INLINE claim claim_of(scalar z) { return bits_of(IS_COMPLEX ? magnitude(z) : real_part(z)) & ALL_BUT_SIGN; }

INLINE claim largest_claim(claim own, int width) {
    if (!IS_DOUBLE) return largest_word((int)own, width);
    const i64 word = (i64)1 << 32;
    i64 best = own;
    if (reduces_at_once(width)) { /* the high words, then the low words of those that tie */
        const int high = largest_word((int)(best >> 32), width), sign = -0x7fffffff - 1;
        const int low = largest_word((int)(best >> 32) == high ? (int)best ^ sign : sign, width) ^ sign;
        return (claim)(high * word | (unsigned)low);
    }
    UNROLLED_FOR (int distance = width / 2; distance > 0; distance /= 2) {
        const int high = butterfly_word((int)(best >> 32), distance), low = butterfly_word((int)best, distance);
        best = MAX(best, high * word | (unsigned)low);
    }
    return (claim)best;
}
