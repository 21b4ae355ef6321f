/* A team's search for the first largest of a[k:, k], among rows that know their positions. */
#pragma once
#include "kernel/team_rows.h"

/* A tag names a row and its position, and is largest for the earliest position. */
enum { TAG_BITS = 16 };
INLINE int tag_of(int position, int row) { return row - position * (1 << TAG_BITS); }
INLINE int tagged_row(int tag) { return tag & ((1 << TAG_BITS) - 1); }
INLINE int tagged_position(int tag) { return -(tag >> TAG_BITS); }

typedef struct {
    int row, position;
    scalar value;
    real size; /* the leading bits of its magnitude, which are known before the value has been shuffled */
} pivot;

/* The largest magnitude, and then the earliest position that has it. */
INLINE pivot search_exactly(column c, const int *position, int k) {
    claim claims[HELD_ROWS], largest = NO_CLAIM;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        claims[i] = position[i] >= k ? claim_of(c.at[i]) : (claim)NO_CLAIM;
        largest = i == 0 ? claims[i] : MAX(largest, claims[i]);
    }
    largest = largest_claim(largest, LANES);
    int tag = tag_of(ROWS, 0);
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        const int own = claims[i] == largest ? tag_of(position[i], held_row(i)) : tag_of(ROWS, 0);
        tag = i == 0 ? own : MAX(tag, own);
    }
    tag = largest_word(tag, LANES);
    const pivot p = {tagged_row(tag), tagged_position(tag), entry_in_row(c, tagged_row(tag)),
                     from_bits(largest)};
    return p;
}

/* One reduction, of a magnitude's leading bits above its row's number, settles all but the closest calls. */
INLINE pivot find_pivot(column c, const int *position, int k) {
    if (!IS_DOUBLE && reduces_at_once(LANES)) return search_exactly(c, position, k);
    enum { ROW_BITS = (HELD_ROWS <= 2 ? HELD_ROWS : HELD_ROWS <= 4 ? 4 : 32) * LANES - 1 };
    int keys[HELD_ROWS], best = NO_CLAIM;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        keys[i] = position[i] >= k ? (leading_word(claim_of(c.at[i])) & ~ROW_BITS) | held_row(i) : NO_CLAIM;
        best = i == 0 ? keys[i] : MAX(best, keys[i]);
    }
    best = largest_word(best, LANES);
    const pivot p = {best & ROW_BITS, word_in_row(position, best & ROW_BITS),
                     entry_in_row(c, best & ROW_BITS), from_leading_word(best)};
    bool close = false;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) close |= (keys[i] != best) & (keys[i] >= (best & ~ROW_BITS));
    if (__builtin_expect(any_in_warp(close), false)) return search_exactly(c, position, k);
    return p;
}
