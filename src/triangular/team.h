/* Triangular solves by LANES lanes, with the ROWS×ROWS matrix in shared memory. */
#pragma once
#include "kernel/team_rows.h"
#include "kernel/view.h"

/* X = T⁻¹ X for CHUNK columns. Each solved row is handed to the lanes, which take it from their own rows. */
INLINE void solve_triangle(view t, bool upper, bool unit, column *x) {
    UNROLLED_FOR (int turn = 0; turn < HELD_ROWS; turn++) {
        const int slot = upper ? HELD_ROWS - 1 - turn : turn, count = MIN(LANES, ROWS - slot * LANES);
        const divisor by = divisor_of(*at(t, nearest_row(slot), nearest_row(slot)));
        FOR_BY_4 (int step = 0; step < count; step++) {
            const int holder = upper ? count - 1 - step : step;
            const bool unsolved = upper ? team_lane() < holder : team_lane() > holder;
            UNROLLED_FOR (int c = 0; c < CHUNK; c++) {
                const scalar known =
                    shuffle(unit ? x[c].at[slot] : divided(x[c].at[slot], by), holder, LANES);
                UNROLLED_FOR (int i = upper ? 0 : slot; i < (upper ? slot + 1 : HELD_ROWS); i++) {
                    const scalar entry = *at(t, nearest_row(i), slot * LANES + holder);
                    x[c].at[i] =
                        choose(i != slot || unsolved, minus_product(x[c].at[i], entry, known), x[c].at[i]);
                }
            }
        }
        if (!unit)
            UNROLLED_FOR (int c = 0; c < CHUNK; c++) x[c].at[slot] = divided(x[c].at[slot], by);
    }
}
