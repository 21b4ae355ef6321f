/* How a team holds a matrix of ROWS rows in registers, for algorithms that work on whole columns. Rows go
   round ROW_LANES neighbouring lanes, and columns round COLUMN_LANES such groups. A block is one team, or
   one warp of teams. */
#pragma once
#include "kernel/grid.h"
#include "kernel/stage.h"
#include "kernel/team.h"

enum {
    TEAM_THREADS = ROW_LANES * COLUMN_LANES,
    TEAMS = THREADS / TEAM_THREADS,
    SLOTS = CEIL_DIV(ROWS, ROW_LANES)
};

/* One lane's share of a column. What is past the matrix's edges is zero. */
typedef struct {
    scalar at[SLOTS];
} column;

INLINE grid compiled_grid(void) {
    const grid g = {ROW_LANES, COLUMN_LANES, STAGE};
    return g;
}

INLINE int team_index(void) { return thread_index() / TEAM_THREADS; }
INLINE int team_thread(void) { return thread_index() % TEAM_THREADS; }
INLINE int row_lane(void) { return thread_index() % ROW_LANES; }
INLINE int column_lane(void) { return team_thread() / ROW_LANES; }

INLINE int held_row(int slot) { return slot * ROW_LANES + row_lane(); }
INLINE int held_column(int slot) { return slot * COLUMN_LANES + column_lane(); }
INLINE int column_slots(int columns) { return CEIL_DIV(columns, COLUMN_LANES); }

/* These are constants for most slots. */
INLINE bool row_before(int slot, int end) {
    return (slot + 1) * ROW_LANES <= end || (slot * ROW_LANES < end && held_row(slot) < end);
}
INLINE bool column_before(int slot, int end) {
    return (slot + 1) * COLUMN_LANES <= end || (slot * COLUMN_LANES < end && held_column(slot) < end);
}

/* Whether row - column > diagonal. */
INLINE bool lies_below(int i, int j, int diagonal) {
    const int corner = i * ROW_LANES - j * COLUMN_LANES - diagonal;
    return corner >= COLUMN_LANES || (corner + ROW_LANES > 1 && corner + row_lane() > column_lane());
}

INLINE int line_part(void) { return line_part_bytes(ROWS, ROW_LANES, ELEMENT_BYTES) / ELEMENT_BYTES; }
INLINE scalar *own_part(scalar *line) { return line + row_lane() * line_part(); }
INLINE scalar *line_entry(scalar *line, unsigned row) {
    return line + (row % ROW_LANES * line_part() + row / ROW_LANES);
}

/* The team's line `k` of `lines`. */
INLINE scalar *team_line(char *memory, int lines, int k) {
    return (scalar *)memory + (team_index() * (lines | 1) + k) * ROW_LANES * line_part();
}

/* Between the start of shared memory and global memory: `lines` lines for each of the block's teams. */
INLINE void move_lines(direction way, char *global, int lines) {
    const int bytes = lines_bytes(compiled_grid(), WARP, ROWS, ELEMENT_BYTES, lines);
    FOR_BY_16 (int byte = 0; byte < bytes; byte += 16 * THREADS) {
        const int own = byte + 16 * thread_index();
        if (own < bytes) move_unit(way, shared_memory() + own, global + own, 16);
    }
}

/* A barrier for the block that tells whether any thread of the team passed true. */
INLINE bool team_barrier_any(bool value) {
    if (TEAMS == 1) return barrier_any(value);
    return barrier(), any_lane(value, TEAM_THREADS);
}

INLINE tile team_tile(int rows, int columns, int layout) {
    return make_tile(TEAMS, rows, columns, ELEMENT_BYTES, layout, true);
}

INLINE view own_matrix(tile t) { return tile_view(shared_memory(), t, team_index()); }

INLINE void fetch_matrices(tile t, group g, const operand *array) {
    move_tile(INTO_TILE, shared_memory(), t, g, array);
    await_fetches();
}

INLINE void take_columns(column *to, view source, int columns) {
    UNROLLED_FOR (int j = 0; j < column_slots(columns); j++)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            to[j].at[i] = row_before(i, ROWS) && column_before(j, columns)
                              ? *at(source, held_row(i), held_column(j))
                              : scalar_of(0);
}

/* Stores the first rows of held matrices, or only their upper triangles, with NaN for one that failed. It
   overwrites shared memory, and leaves it free. */
INLINE void store_held(group g, const operand *array, int layout, const column *source, int rows, int columns,
                       bool triangle, bool failed) {
    const tile t = team_tile(rows, columns, layout);
    const view staged = own_matrix(t);
    barrier();
    if (failed)
        ROLLED_FOR (int e = team_thread(); e < rows * columns; e += TEAM_THREADS)
            *at(staged, e / columns, e % columns) = scalar_nan();
    else
        UNROLLED_FOR (int j = 0; j < column_slots(columns); j++)
            UNROLLED_FOR (int i = 0; i < SLOTS; i++)
                if (row_before(i, rows) && column_before(j, columns))
                    *at(staged, held_row(i), held_column(j)) =
                        choose(triangle && lies_below(i, j, 0), scalar_of(0), source[j].at[i]);
    barrier();
    move_tile(OUT_OF_TILE, shared_memory(), t, g, array);
    barrier();
}
