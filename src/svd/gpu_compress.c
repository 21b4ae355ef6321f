/* GPU kernel: a team takes a tall matrix, and RIGHT_HAND_SIDES right-hand sides, to a problem of ORDER + 1
   rows with the same singular values, solutions and residuals. With A = Q R, that is R above a row of zeros,
   and the top of Qᴴ B above the norm of the rest. */
#include "qr/team_reflectors.h"
#include "svd/job.h"

enum { ALL_COLUMNS = ORDER + RIGHT_HAND_SIDES, HELD = CEIL_DIV(ALL_COLUMNS, COLUMN_LANES) };

INLINE void take_right_hand_sides(column *a, view b) {
    UNROLLED_FROM (j, ORDER / COLUMN_LANES, HELD)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            if (!column_before(j, ORDER))
                a[j].at[i] = row_before(i, ROWS) && column_before(j, ALL_COLUMNS)
                                 ? *at(b, held_row(i), held_column(j) - ORDER)
                                 : scalar_of(0);
}

/* If its square overflows, a finite number whose square does, so that the solution is not harmed. */
INLINE real norm_of_rest(const column *c) {
    real squares = 0;
    UNROLLED_FOR (int i = 0; i < SLOTS; i++)
        squares = row_before(i, ORDER) ? squares : plus_square(squares, c->at[i]);
    const real norm = square_root(pooled_sum(squares));
    return norm > MOST_SQUARE ? MOST_SQUARE : norm;
}

INLINE void store_problem(const svd_job *job, i64 place, const column *a, bool present) {
    UNROLLED_FOR (int j = 0; j < HELD; j++) {
        const bool of_a = column_before(j, ORDER);
        const real norm = RIGHT_HAND_SIDES && (j + 1) * COLUMN_LANES > ORDER ? norm_of_rest(&a[j]) : 0;
        if (!present || !column_before(j, ALL_COLUMNS)) continue;
        scalar *to = of_a ? (scalar *)job->part.compressed[0] + (place * ORDER + held_column(j)) * (ORDER + 1)
                          : (scalar *)job->part.compressed[1] +
                                (place * RIGHT_HAND_SIDES + held_column(j) - ORDER) * (ORDER + 1);
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            if (row_before(i, ORDER)) to[held_row(i)] = choose(lies_below(i, j, 0), scalar_of(0), a[j].at[i]);
        if (row_lane() == 0) to[ORDER] = from_real(of_a ? 0 : norm);
    }
}

INLINE void run(const svd_job *job, i64 block) {
    const group g = group_in_part(job, block, TEAMS);
    const i64 place = block * TEAMS + MIN(team_index(), g.count - 1);
    const tile input = team_tile(ROWS, ORDER, A_LAYOUT);
    column a[HELD];
    move_tile(INTO_TILE, shared_memory(), input, g, &job->a);
    if (RIGHT_HAND_SIDES) take_right_hand_sides(a, view_of(&job->batch, &job->b, job->part.first + place));
    await_fetches();
    UNROLLED_FOR (int j = 0; j < HELD; j++)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            if (column_before(j, ORDER) || !RIGHT_HAND_SIDES)
                a[j].at[i] = row_before(i, ROWS) && column_before(j, ORDER)
                                 ? *at(own_matrix(input), held_row(i), held_column(j))
                                 : scalar_of(0);
    barrier();
    reflector own = no_reflector();
    UNROLLED_FOR (int first = 0; first < ORDER; first += STAGE) {
        const stage s = stage_at(first, ORDER, 0);
        ROLLED_FOR (int k = s.first; k < s.end; k++) eliminate_column(a, ALL_COLUMNS, s, k, &own);
        if (ends_slot(s, ORDER)) set_beta(&a[s.slot], s.slot, own, ORDER);
    }
    store_problem(job, place, a, team_index() < g.count);
}

ENTRY(run, svd_job)
