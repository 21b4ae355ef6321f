/* GPU kernel: a team of threads takes a matrix, which crosses to the chip once and stays there. */
#include "lu/results.h"
#include "lu/team_elimination.h"
#include "lu/team_solve.h"

/* Takes the staged matrix into registers, and probes the part that is read. */
INLINE real take_columns(team t, column *columns) {
    real probe = 0;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
        UNROLLED_FOR (int j = 0; j < HELD_COLUMNS; j++) {
            const int row = nearest_row(i),
                      col = holds_column(j, t.warp) ? held_column(j, t.warp) : COLUMNS - 1;
            const scalar entry = columns[j].at[i] = *at(t.input, row, col);
            const bool counts = TASK != SUBSTITUTE || (LOWER != NO_TRIANGLE && UPPER != NO_TRIANGLE) ||
                                reads(compiled_form().steps, row, col);
            probe = counts ? probed(probe, entry) : probe;
        }
    return probe;
}

/* 1 + the index of the first zero among diagonal[0], diagonal[step], ..., or 0. */
INLINE int first_zero(const scalar *diagonal, i64 step) {
    int first = STEPS;
    UNROLLED_FOR (int i = CEIL_DIV(STEPS, LANES) - 1; i >= 0; i--)
        if (held_row(i) < STEPS && is_zero(diagonal[held_row(i) * step])) first = held_row(i);
    first = smallest_word(first, LANES);
    return first == STEPS ? 0 : first + 1;
}

INLINE int singularity(team t) { return first_zero(t.result.data, t.result.row_step + t.result.column_step); }

INLINE void put_pivots(team t, bool non_finite) {
    UNROLLED_FOR (int i = 0; i < CEIL_DIV(STEPS, LANES); i++)
        if (t.warp == 0 && held_row(i) < STEPS)
            t.pivots[held_row(i)] =
                t.job->pivot_base + (non_finite ? held_row(i) : tagged_position(t.tags[held_row(i)]));
}

INLINE void put_factors(team t, const holding *h) {
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
        UNROLLED_FOR (int j = 0; j < HELD_COLUMNS; j++)
            if (holds_row(i) && holds_column(j, t.warp))
                *at(t.result, h->position[i], held_column(j, t.warp)) =
                    j < OWN_STEPS ? h->finished[MIN(j, OWN_STEPS - 1)].at[i]
                                  : h->live[MAX(j - OWN_STEPS, 0)].at[i];
}

INLINE void put_inverse(team t, const holding *h) {
    divisor by[HELD_ROWS];
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        const scalar own = t.diagonal[holds_row(i) ? h->position[i] : 0];
        by[i] = divisor_of(scaled(own, taming(own)));
    }
    UNROLLED_FOR (int j = 0; j < HELD_COLUMNS; j++) {
        if (!holds_column(j, t.warp)) break;
        const int col = tagged_row(t.tags[held_column(j, t.warp)]);
        UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
            if (holds_row(i)) *at(t.result, h->position[i], col) = divided(h->live[j].at[i], by[i]);
    }
}

INLINE void put_nan(team t) {
    ROLLED_FOR (int e = team_thread(t); e < ROWS * COLUMNS; e += LANES * WARPS)
        *at(t.result, e / COLUMNS, e % COLUMNS) = scalar_nan();
}

/* Leaves the factors or the inverse in t.result, and gives `info`. */
INLINE int transform(team t) {
    holding h;
    const real probe = take_columns(t, h.live);
    barrier();
    h.probe = pivots_show_non_finite(compiled_form()) ? 0 : probe;
    h.tags = t.tags;
    h.diagonal = t.diagonal;
    h.multipliers = make_view(t.input.data, 1, ROWS);
    eliminate(&h, t.warp);
    const bool non_finite = team_barrier_any(saw_non_finite(h.probe));
    if (TASK == FACTOR) put_pivots(t, non_finite);
    int info = TASK == INVERT ? first_zero(t.diagonal, 1) : 0;
    if (non_finite || info)
        put_nan(t);
    else if (TASK == INVERT)
        put_inverse(t, &h);
    else
        put_factors(t, &h);
    barrier();
    if (TASK != INVERT) info = singularity(t);
    return non_finite ? NOT_FINITE : info;
}

INLINE int inspect_factors(team t) {
    column unused[HELD_COLUMNS];
    if (SWAPS)
        ROLLED_FOR (int k = team_thread(t); k < ROWS; k += LANES * WARPS)
            t.pivots[k] = from_base(t.pivots[k], t.job->pivot_base);
    const bool non_finite = team_barrier_any(saw_non_finite(take_columns(t, unused)));
    bool stray = false;
    if (SWAPS)
        UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) stray |= !is_row(t.pivots[nearest_row(i)], ROWS);
    stray = SWAPS && any_lane(stray, LANES);
    const int info = divides(compiled_form().steps) ? singularity(t) : 0;
    return non_finite ? NOT_FINITE : stray ? BAD_PIVOTS : info;
}

INLINE void finish_determinant(team t, int info) {
    product p = product_of(scalar_of(1));
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
        if (holds_row(i))
            p = times_pivot(p, *at(t.result, held_row(i), held_row(i)),
                            tagged_position(t.tags[held_row(i)]) != held_row(i));
    UNROLLED_FOR (int distance = LANES / 2; distance > 0; distance /= 2) {
        const product other = {shuffle(p.mantissa, team_lane() ^ distance, LANES),
                               butterfly_word(p.exponent, distance)};
        p = joined(p, other);
    }
    if (is_leader(t)) store_determinant(t.job, TASK, t.index, p, info == NOT_FINITE);
}

INLINE void run(const lu_job *job, i64 block) {
    const team_memory m = layout();
    const lu_form form = compiled_form();
    const group g = group_at(&job->batch, block * TEAMS, TEAMS);
    move_tile(INTO_TILE, shared_memory(), m.input, g, &job->a);
    if (is_given_pivots(form)) move_tile(INTO_TILE, shared_memory() + m.pivots_at, m.pivots, g, &job->pivots);
    await_fetches();

    const team t = team_of(job, g);
    const int info = TASK == SUBSTITUTE ? inspect_factors(t) : transform(t);
    if (is_leader(t)) store_info(&job->batch, &job->info, t.index, info);
    if (TASK == FACTOR || TASK == INVERT) move_tile(OUT_OF_TILE, shared_memory(), m.result, g, &job->result);
    if (TASK == FACTOR) move_tile(OUT_OF_TILE, shared_memory() + m.pivots_at, m.pivots, g, &job->pivots);
    if (is_determinant(form)) finish_determinant(t, info);
    if (has_right_hand_sides(form)) solve_all(t, info != 0);
}

ENTRY(run, lu_job)
