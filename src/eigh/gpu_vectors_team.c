/* GPU kernel: a team turns the tridiagonal form's real vectors into the matrix's own, in place. */
#include "eigh/job.h"
#include "eigh/team_phase.h"
#include "qr/team_reflectors.h"

enum { HELD = CEIL_DIV(ROWS, COLUMN_LANES) };

INLINE void run(const eigh_job *job, i64 block) {
    const relay *part = &job->part;
    const group g = group_at(&job->batch, part->first + block * TEAMS, TEAMS);
    move_lines(INTO_TILE, part->reflectors + block * part->reflector_bytes, ROWS);
    view source = view_of(&job->batch, &job->vectors, g.first + MIN(team_index(), g.count - 1));
    if (VECTORS_LAYOUT & PACKED) source = make_view(source.data, ROWS, 1);
    column z[HELD];
    take_columns(z, source, ROWS);
    await_fetches();
    apply_reflectors(shared_memory(), ROWS - 1, 1, z, ROWS, false);
    const bool failed = team_barrier_any(saw_non_finite(probed(0, z[0].at[0])));
    UNROLLED_FOR (int j = 0; j < HELD; j++) follow_column(&z[j], column_leader(&z[j]));
    store_held(g, &job->vectors, VECTORS_LAYOUT, z, ROWS, ROWS, false, failed);
}

ENTRY(run, eigh_job)
