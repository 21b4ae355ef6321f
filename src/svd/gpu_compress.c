/* GPU kernel: a team takes a tall matrix, and RIGHT_HAND_SIDES right-hand sides, to a problem of ORDER + 1
   rows with the same singular values, solutions and residuals. With A = Q R, that is R above a row of zeros,
   and the top of Qᴴ B above the norm of the rest. The problem is scaled, which gpu_rescale.c undoes. */
#include "kernel/block_reduce.h"
#include "qr/team_reflectors.h"
#include "svd/job.h"

enum { ALL_COLUMNS = ORDER + RIGHT_HAND_SIDES, HELD = CEIL_DIV(ALL_COLUMNS, COLUMN_LANES) };

INLINE bool has_some_of_b(int slot) { return RIGHT_HAND_SIDES && (slot + 1) * COLUMN_LANES > ORDER; }

INLINE void take_right_hand_sides(column *a, view b) {
    UNROLLED_FROM (j, ORDER / COLUMN_LANES, HELD)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++)
            if (!column_before(j, ORDER))
                a[j].at[i] = row_before(i, ROWS) && column_before(j, ALL_COLUMNS)
                                 ? *at(b, held_row(i), held_column(j) - ORDER)
                                 : scalar_of(0);
}

/* Brings A, and each column of B, near 1. `ups` may be NULL. */
INLINE void scale_columns(column *a, real *ups) {
    real own[HELD], largest = 0;
    UNROLLED_FOR (int j = 0; j < HELD; j++) {
        own[j] = 0;
        UNROLLED_FOR (int i = 0; i < SLOTS; i++) own[j] = larger(own[j], largest_part(a[j].at[i]));
        largest = column_before(j, ORDER) ? larger(largest, own[j]) : largest;
    }
    largest = TEAM_THREADS <= WARP ? lanes_largest(largest, TEAM_THREADS)
                                   : block_largest(largest, (real *)shared_memory());
    UNROLLED_FOR (int j = 0; j < HELD; j++) {
        const real of_b = has_some_of_b(j) ? pooled_largest(own[j]) : 0;
        const scaling by = scaling_for(column_before(j, ORDER) ? largest : of_b);
        UNROLLED_FOR (int i = 0; i < SLOTS; i++) a[j].at[i] = scaled(a[j].at[i], by.down);
        const int place = held_column(j) - (ORDER - 1); /* A's last column speaks for A */
        if (ups && row_lane() == 0 && place >= 0 && place <= RIGHT_HAND_SIDES) ups[place] = by.up;
    }
    barrier();
}

INLINE real norm_of_rest(const column *c) {
    real squares = 0;
    UNROLLED_FOR (int i = 0; i < SLOTS; i++)
        squares = row_before(i, ORDER) ? squares : plus_square(squares, c->at[i]);
    return square_root(pooled_sum(squares));
}

INLINE void store_problem(const svd_job *job, i64 place, const column *a, bool present) {
    UNROLLED_FOR (int j = 0; j < HELD; j++) {
        const bool of_a = column_before(j, ORDER);
        const real norm = has_some_of_b(j) ? norm_of_rest(&a[j]) : 0;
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
    scale_columns(a, team_index() < g.count ? (real *)job->part.ups + place * (1 + RIGHT_HAND_SIDES) : 0);
    reflector own = no_reflector();
    UNROLLED_FOR (int first = 0; first < ORDER; first += STAGE) {
        const stage s = stage_at(first, ORDER, 0);
        ROLLED_FOR (int k = s.first; k < s.end; k++) eliminate_column(a, ALL_COLUMNS, s, k, &own);
        if (ends_slot(s, ORDER)) set_beta(&a[s.slot], s.slot, own, ORDER);
    }
    store_problem(job, place, a, team_index() < g.count);
}

ENTRY(run, svd_job)
