/* Where a team finds its matrix, its lists in shared memory and its place in the batch. */
#pragma once
#include "kernel/stage.h"
#include "kernel/team_rows.h"
#include "lu/team_memory.h"

/* A team past the end of the batch works on arbitrary values and stores nothing. */
typedef struct {
    const lu_job *job;
    i64 index;
    bool present;
    int warp;
    view input, result; /* in shared memory */
    int *pivots, *tags;
    scalar *diagonal;
    divisor *by;
} team;

INLINE team_memory layout(void) { return team_memory_of(compiled_form(), ELEMENT_BYTES, TEAMS); }

INLINE team team_of(const lu_job *job, group g) {
    const team_memory m = layout();
    char *memory = shared_memory();
    const int t = team_index();
    const team result = {job,
                         g.first + t,
                         t < g.count,
                         team_warp(),
                         tile_view(memory, m.input, t),
                         tile_view(memory, m.result, t),
                         (int *)tile_matrix(memory + m.pivots_at, m.pivots, t),
                         (int *)(memory + m.tags_at) + t * (step_count(compiled_form()) | 1),
                         (scalar *)(memory + m.diagonal_at) + t * (ROWS | 1),
                         (divisor *)(memory + m.divisors_at) + t * (ROWS | 1)};
    return result;
}

INLINE bool is_leader(team t) { return t.present && t.warp == 0 && team_lane() == 0; }

INLINE int team_thread(team t) { return t.warp * LANES + team_lane(); }
