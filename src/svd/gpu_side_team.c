/* GPU kernel: a team turns one side's real ORDER×ORDER vectors into the matrix's own, in place. W's side
   comes first, and leaves its columns' leaders for U's. */
#include "eigh/team_phase.h"
#include "qr/team_reflectors.h"
#include "svd/relay.h"

enum { HELD = CEIL_DIV(COLUMNS, COLUMN_LANES), STEPS = ORDER - SIDE, LINE_ROWS = SLOTS * ROW_LANES };

/* Puts them at rest, as team_reflectors.h has them, in the order in which they lie in memory. */
INLINE void fetch_reflectors(reduced r) {
    FOR_BY_4 (unsigned e = team_thread(); e < STEPS * LINE_ROWS; e += TEAM_THREADS) {
        const int k = (int)(SIDE == LONG_SIDE ? e / LINE_ROWS : e % MAX(STEPS, 1));
        const int i = (int)(SIDE == LONG_SIDE ? e % LINE_ROWS : e / MAX(STEPS, 1));
        scalar *entry = line_entry(team_line(shared_memory(), STEPS + 1, k), i);
        if (i > k + SIDE && i < ROWS)
            fetch_unit((char *)entry, (char *)at(reflectors_of(r, SIDE), i, k), ELEMENT_BYTES);
        else
            *entry = one_if(i == k + SIDE);
    }
    ROLLED_FOR (int k = team_thread(); k < STEPS; k += TEAM_THREADS)
        team_line(shared_memory(), STEPS + 1, STEPS)[k] = array_after(r, TAUS + SIDE)[k];
}

INLINE void fix_phases(column *z, scalar *leaders, bool present) {
    UNROLLED_FOR (int j = 0; j < HELD; j++) {
        const bool paired = column_before(j, ORDER),
                   some_lead = LEADS || (COLUMNS > ORDER && (j + 1) * COLUMN_LANES > ORDER);
        leader first = some_lead ? column_leader(&z[j]) : opposite_of(scalar_of(1));
        if (LEADS && paired && present && row_lane() == 0) leaders[held_column(j)] = first.entry;
        if (!LEADS && paired) first = opposite_of(leaders[held_column(j)]);
        follow_column(&z[j], first);
    }
}

INLINE void run(const svd_job *job, i64 block) {
    const group g = group_in_part(job, block, TEAMS);
    const i64 place = block * TEAMS + MIN(team_index(), g.count - 1);
    const reduced r = reduced_at(job, place, SIDE == LONG_SIDE ? ROWS : job->form.rows, ORDER);
    fetch_reflectors(r);
    view source = view_of(&job->batch, &job->sides[SIDE], job->part.first + place);
    if (SIDE_LAYOUT & PACKED) source = make_view(source.data, COLUMNS, 1);
    column z[HELD];
    UNROLLED_FOR (int j = 0; j < HELD; j++)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            z[j].at[i] = row_before(i, ORDER) && column_before(j, ORDER)
                             ? *at(source, held_row(i), held_column(j))
                             : one_if(held_row(i) == held_column(j));
    await_fetches();
    if (STEPS > 0) apply_reflectors(shared_memory(), STEPS, SIDE, z, COLUMNS, false);
    if (PHASES) fix_phases(z, array_after(r, LEADERS), team_index() < g.count);
    store_held(g, &job->sides[SIDE], SIDE_LAYOUT, z, ROWS, COLUMNS, false, has_failed(job, place, ORDER));
}

ENTRY(run, svd_job)
