/* The team kernel's shared memory. The host sizes launches by the same rule. */
#pragma once
#include "kernel/tile.h"
#include "lu/job.h"

/* `input` and then `result` take the start. The rest are byte offsets. */
typedef struct {
    tile input, result, pivots;
    int pivots_at;      /* a tile of pivots */
    int order_at;       /* for each team, the original row that ends in each position */
    int diagonal_at;    /* for each team, an inverse's pivots */
    int multipliers_at; /* two columns in turn, which one warp hands to the others */
    int tags_at;        /* and the pivots that go with them */
    int bytes;
} team_memory;

INLINE team_memory team_memory_of(lu_form form, int element_bytes, int teams, int lanes, int warps) {
    const bool stored = form.task == FACTOR || form.task == INVERT;
    const int layout = stored ? form.result_layout : form.task == SUBSTITUTE ? form.a_layout : (int)COLUMN_MAJOR;
    team_memory m;
    m.input = make_tile(teams, form.rows, form.columns, element_bytes, form.a_layout, true);
    m.result = make_tile(teams, form.rows, form.columns, element_bytes, layout, true);
    m.pivots = make_tile(teams, step_count(form), 1, sizeof(int), form.pivots_layout, false);
    m.pivots_at = MAX(tile_bytes(m.input), tile_bytes(m.result));
    m.order_at = m.pivots_at + tile_bytes(m.pivots);
    m.diagonal_at = m.order_at + (form.task == SOLVE || form.task == INVERT ? ROUND_UP(teams * form.rows * 4, 16) : 0);
    m.multipliers_at = m.diagonal_at + (form.task == INVERT ? teams * form.rows * element_bytes : 0);
    m.tags_at = m.multipliers_at + (warps > 1 ? 2 * ROUND_UP(form.rows, lanes) * element_bytes : 0);
    m.bytes = m.tags_at + (warps > 1 ? 8 : 0);
    return m;
}
