/* How a team holds a ROWS×COLUMNS matrix in registers. Rows go round LANES lanes, and each of WARPS
   warps has a run of columns. A block is WARPS warps, and so has WARP / LANES teams. */
#pragma once
#include "kernel/team.h"

enum { TEAMS = WARP / LANES, HELD_ROWS = CEIL_DIV(ROWS, LANES), HELD_COLUMNS = CEIL_DIV(COLUMNS, WARPS) };

/* One lane's share of a column. */
typedef struct {
    scalar at[HELD_ROWS];
} column;

INLINE int team_index(void) { return thread_index() % WARP / LANES; }
INLINE int team_lane(void) { return thread_index() % LANES; }
INLINE int team_warp(void) { return WARPS == 1 ? 0 : same_in_warp(thread_index() / WARP); }

/* The row in a lane's slot. The last slot may be past the end, and then reads the last row instead. */
INLINE int held_row(int slot) { return slot * LANES + team_lane(); }
INLINE bool holds_row(int slot) { return (slot + 1) * LANES <= ROWS || held_row(slot) < ROWS; }
INLINE int nearest_row(int slot) { return holds_row(slot) ? held_row(slot) : ROWS - 1; }

INLINE int held_column(int slot, int warp) { return warp * HELD_COLUMNS + slot; }
INLINE bool holds_column(int slot, int warp) {
    return held_column(slot, WARPS - 1) < COLUMNS || held_column(slot, warp) < COLUMNS;
}

/* Gives every lane the column's entry in `row`, which the team agrees on. */
INLINE scalar entry_in_row(column c, unsigned row) {
    scalar entry = c.at[0];
    UNROLLED_FOR (int i = 1; i < HELD_ROWS; i++) entry = choose(row >= (unsigned)(i * LANES), c.at[i], entry);
    return shuffle(entry, (int)(row % LANES), LANES);
}

INLINE int word_in_row(const int *words, unsigned row) {
    int word = words[0];
    UNROLLED_FOR (int i = 1; i < HELD_ROWS; i++)
        word = select_integer(row >= (unsigned)(i * LANES), words[i], word);
    return shuffle_word(word, (int)(row % LANES), LANES);
}

/* A barrier for the block that tells whether any thread of the team passed true. */
INLINE bool team_barrier_any(bool value) {
    if (WARPS == 1) return barrier(), any_lane(value, LANES);
    bool own = false;
    UNROLLED_FOR (int t = 0; t < TEAMS; t++)
        own |= barrier_any(value && team_index() == t) && team_index() == t;
    return own;
}
