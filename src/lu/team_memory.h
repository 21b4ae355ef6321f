/* The team kernel's shared memory. The host sizes launches by the same rule. */
#pragma once
#include "kernel/tile.h"
#include "lu/job.h"

/* The input, a team's multipliers and the result take the start in turn. The rest are byte offsets. */
typedef struct {
    tile input, result, pivots;
    int pivots_at;   /* a tile of pivots */
    int tags_at;     /* for each team and step */
    int diagonal_at; /* for each team, an inverse's pivots */
    int divisors_at; /* for each team, if its threads take whole right-hand sides */
    int bytes;
} team_memory;

/* The teams' lists are an odd length apart, so that they use different banks. */
INLINE team_memory team_memory_of(lu_form form, int element_bytes, int teams) {
    const bool stored = form.task == FACTOR || form.task == INVERT;
    const int layout = stored                    ? form.result_layout
                       : form.task == SUBSTITUTE ? form.a_layout
                                                 : (int)COLUMN_MAJOR;
    team_memory m;
    m.input = make_tile(teams, form.rows, form.columns, element_bytes, form.a_layout, true);
    m.result = make_tile(teams, form.rows, form.columns, element_bytes, layout, true);
    m.pivots = make_tile(teams, step_count(form), 1, sizeof(int), form.pivots_layout, false);
    m.pivots_at = MAX(tile_bytes(m.input), tile_bytes(m.result));
    m.tags_at = m.pivots_at + (form.task == FACTOR || is_given_pivots(form) ? tile_bytes(m.pivots) : 0);
    m.diagonal_at = m.tags_at + ROUND_UP(teams * (step_count(form) | 1) * 4, 16);
    m.divisors_at = m.diagonal_at + (form.task == INVERT ? teams * (form.rows | 1) * element_bytes : 0);
    m.bytes = m.divisors_at + (form.many_columns ? teams * (form.rows | 1) * 2 * element_bytes : 0);
    return m;
}
