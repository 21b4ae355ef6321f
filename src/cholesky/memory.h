/* What the GPU's kernels keep on chip, which the host sizes launches by. */
#pragma once
#include "kernel/grid.h"

/* In elements, from one team's packed triangle and diagonal block to the next team's. It is an odd multiple
   of the row lanes, so that the teams of a warp read different banks. */
INLINE int triangle_step(int n, grid team) {
    return (CEIL_DIV(n * (n + 1) / 2 + team.stage * team.stage, team.row_lanes) | 1) * team.row_lanes;
}
