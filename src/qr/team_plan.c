/* Shapes are too many for a table, so this takes the grid that a model of an H100 finds fastest. */
#include "qr/team_plan.h"

#include "device/launch.h"

enum { MOST_THREADS = 512, MOST_REGISTERS = 255, MOST_SLOTS = 32 }; /* longer columns spill */

static int registers_for(grid shape, int words, int rows, int columns, int vectors) {
    const int slots = CEIL_DIV(rows, shape.row_lanes), held = CEIL_DIV(columns, shape.column_lanes);
    return (slots * (held + vectors) + held * vectors + 6) * words + 22;
}

team_plan team_with(const gpu_device *gpu, grid shape, int words, int rows, int columns, int vectors) {
    const int threads = grid_threads(shape, gpu->warp);
    const int registers = registers_for(shape, words, rows, columns, vectors);
    const bool fits = registers <= MOST_REGISTERS && ROUND_UP(registers, 8) * threads <= 65536;
    return (team_plan){shape, fits ? threads : 0, blocks_that_fit(registers, threads / gpu->warp)};
}

/* All threads repeat the work on the reflector, so few are best, until their code grows or too few warps are
   left to hide latency. The weights were fitted to 400 timings. */
static double cost_of(const gpu_device *gpu, team_plan team, int rows, int columns) {
    const grid shape = team.shape;
    const int slots = CEIL_DIV(rows, shape.row_lanes), held = CEIL_DIV(columns, shape.column_lanes);
    const double step = slots * (held + 6) + held * (2 * __builtin_ctz(shape.row_lanes) + held) + 20;
    return shape.row_lanes * shape.column_lanes * step *
           (1 + 2.0 * gpu->warp / team.threads / team.resident_blocks);
}

team_plan plan_reflecting_team(const gpu_device *gpu, int words, int rows, int columns, int vectors) {
    team_plan best = {0};
    for (int row_lanes = 1; row_lanes <= 32; row_lanes *= 2)
        for (int column_lanes = 1; row_lanes * column_lanes <= MOST_THREADS; column_lanes *= 2) {
            const grid shape = {row_lanes, column_lanes, MIN(column_lanes, columns > 64 ? 16 : 8)};
            const team_plan team = team_with(gpu, shape, words, rows, columns, vectors);
            if (!team.threads || rows > MOST_SLOTS * row_lanes) continue;
            if (!best.threads || cost_of(gpu, team, rows, columns) < cost_of(gpu, best, rows, columns))
                best = team;
        }
    return best;
}
