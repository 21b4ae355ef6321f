/* Gaussian elimination by a team, with the matrix in registers.

   Rows never move: each knows its position in LAPACK's order. Each warp in turn leads the steps of its own
   columns, while the others follow a step behind. The leader's columns slide left as they are finished, so
   that the pivot column is always live[0] and STAGE steps share one loop body. */
#pragma once
#include "kernel/view.h"
#include "lu/job.h"
#include "lu/team_pivot.h"

enum { STEPS = MIN(ROWS, COLUMNS), OWN_STEPS = MIN(HELD_COLUMNS, STEPS) };

typedef struct {
    column live[HELD_COLUMNS], finished[OWN_STEPS];
    int position[HELD_ROWS]; /* -1 for a slot past the last row */
    real probe;              /* has seen the pivots of the steps that this warp led */
    /* Shared, for each step: its pivot's tag, an inverse's pivot, and the followers' multipliers. */
    int *tags;
    scalar *diagonal;
    view multipliers;
} holding;

/* a[i, k] / pivot in the rows that step k changes, and 0 in the others. The pivot column becomes a column of
   L and U or, for an inverse, the column of the identity that this step is the first to change. */
INLINE column take_multipliers(holding *h, int k, pivot p) {
    column *c = &h->live[0], multipliers;
    const divisor by = sized_divisor(p.value, p.size);
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        const bool changes = (held_row(i) != p.row) & (TASK == INVERT || h->position[i] >= k);
        const divisor by_or_zero = {select_real(changes, by.scale, 0), by.factor};
        multipliers.at[i] = divided(c->at[i], by_or_zero);
        c->at[i] =
            TASK == INVERT ? scalar_of((number)!changes) : choose(changes, multipliers.at[i], c->at[i]);
    }
    return multipliers;
}

/* Slides the pivot column into finished[first:end] or, for an inverse, round to the end of the live ones. */
INLINE void retire_column(holding *h, int first, int end) {
    const column done = h->live[0];
    UNROLLED_FOR (int j = 1; j < HELD_COLUMNS - first; j++) h->live[j - 1] = h->live[j];
    if (TASK == INVERT) {
        h->live[HELD_COLUMNS - 1] = done;
    } else {
        UNROLLED_FOR (int j = first + 1; j < end; j++) h->finished[j - 1] = h->finished[j];
        h->finished[end - 1] = done;
    }
}

INLINE void exchange_positions(holding *h, int k, int row, int vacated) {
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
        h->position[i] = select_integer(held_row(i) == row, k,
                                        select_integer(h->position[i] == k, vacated, h->position[i]));
}

/* c -= multipliers · u */
INLINE void subtract_multiple(column *c, column multipliers, scalar u) {
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) c->at[i] = minus_product(c->at[i], multipliers.at[i], u);
}

/* a[:, j] -= multipliers · a[row, j], for the first `count` live columns. */
INLINE void update(holding *h, column multipliers, int row, int count) {
    UNROLLED_FOR (int j = 0; j < count; j++)
        subtract_multiple(&h->live[j], multipliers, entry_in_row(h->live[j], row));
}

/* The same for a whole warp, where one branch on the row's slot spares a choice among slots for each column.
   An equality test would let the compiler index by row / LANES, and move the columns out of registers. */
INLINE void update_by_slot(holding *h, column multipliers, int row) {
    UNROLLED_FOR (int slot = 0; slot < HELD_ROWS; slot++)
        if ((unsigned)(row - slot * LANES) < LANES)
            UNROLLED_FOR (int j = 0; j < HELD_COLUMNS; j++)
                subtract_multiple(&h->live[j], multipliers, shuffle(h->live[j].at[slot], row, LANES));
}

/* Gauss-Jordan divides a row by its pivot only at the end. Under a large pivot the row could overflow before
   then, so it is scaled by this at once. */
INLINE real taming(scalar pivot) {
    const int exponent = exponent_of(magnitude(pivot));
    return exponent > MANTISSA_BITS ? power_of_two(-exponent) : 1;
}

INLINE void tame_row(holding *h, int row, real scale) {
    if (__builtin_expect(scale == 1, true)) return;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
        UNROLLED_FOR (int j = 0; j < HELD_COLUMNS; j++)
            h->live[j].at[i] = scaled(h->live[j].at[i], held_row(i) == row ? scale : 1);
}

/* Step k, within the stage that finishes the leader's columns `first` to end - 1. */
INLINE void lead(holding *h, int k, int first, int end) {
    const pivot p = find_pivot(h->live[0], h->position, k);
    const column multipliers = take_multipliers(h, k, p);
    h->probe = probed(h->probe, p.value);
    if (team_lane() == 0) h->tags[k] = tag_of(p.position, p.row);
    if (team_lane() == 0 && TASK == INVERT) h->diagonal[k] = p.value;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
        if (WARPS > 1 && holds_row(i)) *at(h->multipliers, held_row(i), k) = multipliers.at[i];
    retire_column(h, first, end);
    exchange_positions(h, k, p.row, p.position);
    update(h, multipliers, p.row, HELD_COLUMNS - (TASK == INVERT ? 0 : first + 1));
    if (TASK == INVERT) tame_row(h, p.row, taming(p.value));
    if (WARPS > 1) barrier_from_anywhere();
}

/* Steps `first` to end - 1, which other warps lead. */
INLINE void follow(holding *h, int first, int end, bool updating) {
    ROLLED_FOR (int k = first; k < end; k++) {
        barrier_from_anywhere();
        const int tag = LANES == WARP ? same_in_warp(h->tags[k]) : h->tags[k];
        exchange_positions(h, k, tagged_row(tag), tagged_position(tag));
        if (!updating) continue;
        column multipliers;
        UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++)
            multipliers.at[i] = *at(h->multipliers, nearest_row(i), k);
        if (LANES == WARP && HELD_ROWS > 1)
            update_by_slot(h, multipliers, tagged_row(tag));
        else
            update(h, multipliers, tagged_row(tag), HELD_COLUMNS);
        if (TASK == INVERT) tame_row(h, tagged_row(tag), taming(h->diagonal[k]));
    }
}

/* P A = L U, leaving a warp's columns in `finished` and, for a wide matrix, then in `live`.

   For an inverse it is Gauss-Jordan, which leaves in `live` the rows of A⁻¹ Pᵀ, each times
   its tamed pivot. */
INLINE void eliminate(holding *h, int warp) {
    enum { STEPS_IN_STAGE = TASK == INVERT ? OWN_STEPS : STAGE };
    const int start = held_column(0, warp);
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) h->position[i] = holds_row(i) ? held_row(i) : -1;
    follow(h, 0, MIN(start, STEPS), true);
    UNROLLED_FOR (int first = 0; first < OWN_STEPS; first += STEPS_IN_STAGE) {
        const int end = MIN(first + STEPS_IN_STAGE, OWN_STEPS);
        const int last = held_column(end, WARPS - 1) <= STEPS ? end : MAX(MIN(end, STEPS - start), first);
        if (TASK != INVERT)
            UNROLLED_FOR (int j = first; j < end; j++) h->finished[j] = h->live[0];
        ROLLED_FOR (int j = first; j < last; j++) lead(h, start + j, first, end);
        ROLLED_FOR (int j = last; j < end; j++) retire_column(h, first, end); /* columns past the last step */
    }
    follow(h, start + OWN_STEPS, STEPS, TASK == INVERT);
}
