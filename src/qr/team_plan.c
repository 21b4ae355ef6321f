/* Shapes are too many for a table, so this takes the grid that a model of an H100 finds fastest. */
#include "qr/team_plan.h"

#include "device/launch.h"

team_plan plan_reflecting_team(const gpu_device *gpu, int words, int rows, int columns, int vectors) {
    team_plan best = {0};
    double least = 1e30;
    for (int row_lanes = 1; row_lanes <= 32; row_lanes *= 2)
        for (int column_lanes = 1; row_lanes * column_lanes <= 512; column_lanes *= 2) {
            const grid shape = {row_lanes, column_lanes, MIN(column_lanes, columns > 64 ? 16 : 8)};
            const int slots = CEIL_DIV(rows, row_lanes), held = CEIL_DIV(columns, column_lanes);
            const int registers = slots * (held + vectors) * words + 40,
                      threads = grid_threads(shape, gpu->warp);
            if (registers > 255 || registers * threads > 65536) continue;
            const double cost = row_lanes * column_lanes *
                                (slots * (held + 3) + 8. * held * __builtin_ctz(row_lanes) + 60) *
                                (registers > 168 ? 1.3 : 1);
            if (cost >= least) continue;
            least = cost;
            best = (team_plan){shape, threads, blocks_that_fit(registers, threads / gpu->warp)};
        }
    return best;
}
