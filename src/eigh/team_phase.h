/* The sign rule for a column that a team's row lanes share. */
#pragma once
#include "eigh/phase.h"
#include "kernel/team_grid.h"

/* Only the lane that holds the leader gets its row, as a slot. */
INLINE leader column_leader(column *c) {
    const view x = make_view(c->at, 1, 1);
    const leader own = leader_of(x, SLOTS, lanes_largest(largest_square(x, SLOTS), ROW_LANES));
    const int row = own.row < SLOTS ? held_row(own.row) : MOST_ROWS, first = smallest_word(row, ROW_LANES);
    const leader shared = {row == first ? own.row : MOST_ROWS,
                           shuffle(own.entry, first % ROW_LANES, ROW_LANES)};
    return shared;
}

INLINE void follow_column(column *c, leader first) { follow(make_view(c->at, 1, 1), SLOTS, first); }
