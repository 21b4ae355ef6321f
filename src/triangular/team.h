/* Triangular solves by LANES neighbouring lanes, with the ROWS×ROWS matrix in shared memory. */
#pragma once
#include "kernel/team.h"
#include "kernel/view.h"

/* Each kernel defines how it keeps its triangles. Any entry of the square must be safe to read. */
INLINE scalar triangle_entry(view t, bool upper, int row, int column);

/* The rows of X go round the lanes. A lane's last may be past the end, and then repeats the last row. */
enum { OWN_ROWS = CEIL_DIV(ROWS, LANES) };

INLINE int solved_row(int slot) {
    const int row = slot * LANES + thread_index() % LANES;
    return (slot + 1) * LANES <= ROWS ? row : MIN(row, ROWS - 1);
}

/* X = T⁻¹ X for CHUNK columns. Each solved row is handed to the lanes, which take it from their own rows. */
INLINE void solve_triangle(view t, bool upper, bool unit, scalar x[CHUNK][OWN_ROWS]) {
    const int lane = thread_index() % LANES;
    UNROLLED_FOR (int turn = 0; turn < OWN_ROWS; turn++) {
        const int slot = upper ? OWN_ROWS - 1 - turn : turn, count = MIN(LANES, ROWS - slot * LANES);
        const divisor by = divisor_of(triangle_entry(t, upper, solved_row(slot), solved_row(slot)));
        FOR_BY_4 (int step = 0; step < count; step++) {
            const int holder = upper ? count - 1 - step : step;
            const bool unsolved = upper ? lane < holder : lane > holder;
            UNROLLED_FOR (int c = 0; c < CHUNK; c++) {
                const scalar known = shuffle(unit ? x[c][slot] : divided(x[c][slot], by), holder, LANES);
                UNROLLED_FOR (int i = upper ? 0 : slot; i < (upper ? slot + 1 : OWN_ROWS); i++) {
                    const scalar entry = triangle_entry(t, upper, solved_row(i), slot * LANES + holder);
                    x[c][i] = choose(i != slot || unsolved, minus_product(x[c][i], entry, known), x[c][i]);
                }
            }
        }
        if (!unit)
            UNROLLED_FOR (int c = 0; c < CHUNK; c++) x[c][slot] = divided(x[c][slot], by);
    }
}
