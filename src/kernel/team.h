/* What neighbouring GPU lanes do together. `width`, a power of two up to WARP, is how many. */
#pragma once
#include "kernel/scalar.h"
#include "kernel/simt.h"

INLINE real shuffle_real(real value, int lane, int width) {
    int words[NUMBER_BYTES / 4];
    if (width == 1) return value;
    memcpy(words, &value, sizeof value);
    UNROLLED_FOR (int w = 0; w < LENGTH(words); w++) words[w] = shuffle_word(words[w], lane, width);
    memcpy(&value, words, sizeof value);
    return value;
}

INLINE scalar shuffle(scalar z, int lane, int width) {
    const real re = shuffle_real(real_part(z), lane, width);
    return make_scalar(re, IS_COMPLEX ? shuffle_real(imaginary_part(z), lane, width) : 0);
}

INLINE real butterfly(real value, int distance) {
    int words[NUMBER_BYTES / 4];
    memcpy(words, &value, sizeof value);
    UNROLLED_FOR (int w = 0; w < LENGTH(words); w++) words[w] = butterfly_word(words[w], distance);
    memcpy(&value, words, sizeof value);
    return value;
}

INLINE scalar scalar_butterfly(scalar z, int distance) {
    const real re = butterfly(real_part(z), distance);
    return make_scalar(re, IS_COMPLEX ? butterfly(imaginary_part(z), distance) : 0);
}

/* These give every lane the same bits. */
INLINE real lanes_sum(real value, int width) {
    UNROLLED_FOR (int distance = 1; distance < width; distance *= 2) value += butterfly(value, distance);
    return value;
}

INLINE scalar lanes_scalar_sum(scalar z, int width) {
    return make_scalar(lanes_sum(real_part(z), width), IS_COMPLEX ? lanes_sum(imaginary_part(z), width) : 0);
}

/* Sums each of `count` values over the lanes of a warp that are `width` apart. Each exchange halves what a
   lane holds, and leaves one total in values[0]: the first width × count lanes have each once. Gives its
   index. */
INLINE int spread_totals(scalar *values, int count, int width) {
    int own = 0;
    UNROLLED_FOR (int turn = 0; turn < 6; turn++) {
        const int half = count >> (turn + 1), distance = width << turn;
        const bool upper = thread_index() & distance;
        if (distance >= WARP) continue;
        own += upper ? half : 0;
        UNROLLED_FOR (int c = 0; c < count / 2; c++)
            if (c < MAX(half, 1))
                values[c] = added(choose(upper, values[c + half], values[c]),
                                  scalar_butterfly(choose(upper, values[c], values[c + half]), distance));
    }
    return own;
}

INLINE real lanes_largest(real value, int width) {
    UNROLLED_FOR (int distance = 1; distance < width; distance *= 2)
        value = larger(value, butterfly(value, distance));
    return value;
}

INLINE int smallest_word(int word, int width) { return ~largest_word(~word, width); }
INLINE bool any_lane(bool value, int width) { return largest_word(value, width); }

/* A pivot's claim: its magnitude's bits, which order even NaN, so that all lanes agree on a winner. */
typedef number_bits claim;
enum { NO_CLAIM = -1 };

INLINE claim claim_of(scalar z) { return bits_of(IS_COMPLEX ? magnitude(z) : real_part(z)) & ALL_BUT_SIGN; }

INLINE int leading_word(claim c) { return (int)(c >> (8 * NUMBER_BYTES - 32)); }
INLINE real from_leading_word(int word) { return from_bits((claim)word << (8 * NUMBER_BYTES - 32)); }

INLINE claim largest_claim(claim own, int width) {
    if (!IS_DOUBLE) return largest_word((int)own, width);
    /* The high words, then the low words of those that tie. */
    const int high = largest_word(leading_word(own), width), sign = -0x7fffffff - 1;
    const int low = largest_word(leading_word(own) == high ? (int)own ^ sign : sign, width) ^ sign;
    return (claim)(high * ((i64)1 << 32) | (unsigned)low);
}
