/* GPU kernel: a team turns the tridiagonal form's real vectors into the matrix's own, in place. */
#include "eigh/job.h"
#include "eigh/phase.h"
#include "qr/team_reflectors.h"

enum { HELD = CEIL_DIV(ROWS, COLUMN_LANES) };

INLINE void fix_column_phase(column *c) {
    const view x = make_view(c->at, 1, 1);
    const leader own = leader_of(x, SLOTS, lanes_largest(largest_square(x, SLOTS), ROW_LANES));
    const int row = own.row < SLOTS ? held_row(own.row) : MOST_ROWS, first = smallest_word(row, ROW_LANES);
    const leader shared = {row == first ? own.row : MOST_ROWS,
                           shuffle(own.entry, first % ROW_LANES, ROW_LANES)};
    follow(x, SLOTS, shared);
}

INLINE void run(const eigh_job *job, i64 block) {
    const relay *part = &job->part;
    const group g = group_at(&job->batch, part->first + block * TEAMS, TEAMS);
    move_lines(INTO_TILE, part->reflectors + block * part->reflector_bytes, ROWS);
    view source = view_of(&job->batch, &job->vectors, g.first + MIN(team_index(), g.count - 1));
    if ((VECTORS_LAYOUT & (PACKED | COLUMN_MAJOR)) == PACKED) source = make_view(source.data, ROWS, 1);
    column z[HELD];
    take_columns(z, source, ROWS);
    await_fetches();
    apply_reflectors(shared_memory(), ROWS - 1, 1, z, ROWS, false);
    const bool failed = team_barrier_any(saw_non_finite(probed(0, z[0].at[0])));
    UNROLLED_FOR (int j = 0; j < HELD; j++) fix_column_phase(&z[j]);
    store_held(g, &job->vectors, VECTORS_LAYOUT, z, ROWS, ROWS, false, failed);
}

ENTRY(run, eigh_job)
