/* The shape of a team whose threads form a grid, as in team_grid.h, and the shared memory that its lines
   take. The host sizes launches by the same rule. */
#pragma once
#include "kernel/tile.h"

/* Both are powers of two, and row_lanes is at most a warp. `stage` steps share a loop body. */
typedef struct {
    int row_lanes, column_lanes, stage;
} grid;

INLINE int grid_threads(grid g, int warp) { return MAX(g.row_lanes * g.column_lanes, warp); }
INLINE int grid_teams(grid g, int warp) { return grid_threads(g, warp) / (g.row_lanes * g.column_lanes); }

/* A line is a column in shared memory, with each row lane's part of it together. */
INLINE int line_part_bytes(int rows, int row_lanes, int element_bytes) {
    const int bytes = CEIL_DIV(rows, row_lanes) * element_bytes;
    return bytes <= 8 ? bytes : padded(ROUND_UP(bytes, 16));
}

/* Each team has an odd number of them, which puts its neighbours' in other banks. */
INLINE int lines_bytes(grid g, int warp, int rows, int element_bytes, int lines) {
    const int line = g.row_lanes * line_part_bytes(rows, g.row_lanes, element_bytes);
    return ROUND_UP(grid_teams(g, warp) * (lines | 1) * line, 16);
}

/* A block's tile, in the layout that takes more. */
INLINE int team_tile_bytes(grid g, int warp, int rows, int columns, int element_bytes) {
    const int by_rows = tile_bytes(make_tile(grid_teams(g, warp), rows, columns, element_bytes, 0, true));
    const int by_columns = tile_bytes(make_tile(grid_teams(g, warp), columns, rows, element_bytes, 0, true));
    return MAX(by_rows, by_columns);
}
