/* GPU kernel: a team of threads takes a matrix, which crosses to the chip once and stays there. Shared memory
   holds in turn the input, the lines that steps share, R, the reflectors and Q. */
#include "qr/job.h"
#include "qr/team_reflectors.h"

enum {
    STEPS = MIN(ROWS, COLUMNS),
    HELD = CEIL_DIV(COLUMNS, COLUMN_LANES),
    HELD_STEPS = CEIL_DIV(STEPS, COLUMN_LANES),
    HELD_OF_Q = CEIL_DIV(Q_COLUMNS, COLUMN_LANES)
};

/* Leaves geqrf's form, and gives a probe. A NaN, an Inf or an overflow reaches R. */
INLINE real factor(column *a, scalar *tau) {
    reflector own = no_reflector();
    UNROLLED_FOR (int first = 0; first < STEPS; first += STAGE) {
        const stage s = stage_at(first, STEPS, 0);
        ROLLED_FOR (int k = s.first; k < s.end; k++) eliminate_column(a, COLUMNS, s, k, &own);
        if (!ends_slot(s, STEPS)) continue;
        finish_tail(&a[s.slot], s.slot, own, 0);
        set_beta(&a[s.slot], s.slot, own, STEPS);
        tau[s.slot] = own.tau;
    }
    real probe = 0;
    UNROLLED_FOR (int j = 0; j < HELD; j++)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            if (i * ROW_LANES < (j + 1) * COLUMN_LANES) probe = probed(probe, a[j].at[i]);
    return probe;
}

INLINE real take_reflectors(view given_tau, const column *a, scalar *tau) {
    real probe = 0;
    UNROLLED_FOR (int j = 0; j < HELD_STEPS; j++) {
        tau[j] = column_before(j, STEPS) ? *at(given_tau, held_column(j), 0) : scalar_of(0);
        probe = probed(probe, tau[j]);
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            probe = lies_below(i, j, 0) ? probed(probe, a[j].at[i]) : probe;
    }
    return probe;
}

INLINE void store_tau(view target, const scalar *tau, bool failed) {
    UNROLLED_FOR (int j = 0; j < HELD_STEPS; j++)
        if (row_lane() == 0 && column_before(j, STEPS))
            *at(target, held_column(j), 0) = choose(failed, scalar_nan(), tau[j]);
}

INLINE void run(const qr_job *job, i64 block) {
    const qr_form form = compiled_form();
    const group g = group_at(&job->batch, block * TEAMS, TEAMS);
    const bool present = team_index() < g.count;
    const i64 index = g.first + (present ? team_index() : 0);
    const tile input = team_tile(ROWS, COLUMNS, A_LAYOUT);
    column a[HELD], q[HELD_OF_Q];
    scalar tau[HELD_STEPS];
    fetch_matrices(input, g, &job->a);
    take_columns(a, own_matrix(input), COLUMNS);
    barrier();

    const real probe = TASK == Q_FROM_REFLECTORS
                           ? take_reflectors(view_of(&job->batch, &job->tau, index), a, tau)
                           : factor(a, tau);
    const bool failed = team_barrier_any(saw_non_finite(probe));
    if (present && team_thread() == 0) store_info(&job->batch, &job->info, index, failed ? NOT_FINITE : 0);
    if (present && TASK == REFLECTORS) store_tau(view_of(&job->batch, &job->tau, index), tau, failed);
    if (TASK != Q_FROM_REFLECTORS)
        store_held(g, &job->r, R_LAYOUT, a, r_rows(form), COLUMNS, TASK != REFLECTORS, failed);
    if (!forms_q(form)) return;

    put_reflectors(shared_memory(), a, tau, STEPS, 0);
    barrier();
    UNROLLED_FOR (int j = 0; j < HELD_OF_Q; j++)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            q[j].at[i] = one_if(lies_below(i, j, -1) && !lies_below(i, j, 0));
    apply_reflectors(shared_memory(), STEPS, 0, q, Q_COLUMNS, true);
    store_held(g, &job->q, Q_LAYOUT, q, ROWS, Q_COLUMNS, false, failed);
}

ENTRY(run, qr_job)
