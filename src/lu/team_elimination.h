/* Gaussian elimination by a team, with the matrix in registers.

   Rows never move: each knows its position in LAPACK's order. Columns slide left as they are finished, so
   that the pivot column is always live[0] and STAGE columns of each warp share one loop body. */
#pragma once
#include "kernel/team_rows.h"
#include "lu/job.h"

enum { STEPS = MIN(ROWS, COLUMNS), OWN_STEPS = CEIL_DIV(STEPS, WARPS), TAG_ROWS = 1 << 16 };

typedef struct {
    column live[HELD_COLUMNS], finished[OWN_STEPS];
    int position[HELD_ROWS];  /* -1 for a slot past the last row */
    int came_from[HELD_ROWS]; /* a pivot row's position before its step, which is LAPACK's pivot */
    int warp;
    scalar *multipliers, *diagonal; /* shared; see team_memory */
    int *tags;
} holding;

/* A tag names a row and its position, and is largest for the earliest position. */
INLINE int tag_of(int position, int row) { return row - position * TAG_ROWS; }
INLINE int tagged_row(int tag) { return tag & (TAG_ROWS - 1); }
INLINE int tagged_position(int tag) { return -(tag >> 16); }

/* The first largest of a[k:, k]. */
INLINE int find_pivot(const holding *h, int k) {
    claim claims[HELD_ROWS], largest = NO_CLAIM;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        claims[i] = h->position[i] >= k ? claim_of(h->live[0].at[i]) : (claim)NO_CLAIM;
        largest = i == 0 ? claims[i] : MAX(largest, claims[i]);
    }
    largest = largest_claim(largest, LANES);
    int tag = tag_of(ROWS, 0);
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        const int own = claims[i] == largest ? tag_of(h->position[i], held_row(i)) : tag_of(ROWS, 0);
        tag = i == 0 ? own : MAX(tag, own);
    }
    return largest_word(tag, LANES);
}

/* a[i, k] / pivot in the rows that step k changes, and 0 in the others. The pivot column becomes a column of
   L and U or, for an inverse, the column of the identity that this step is the first to change. */
INLINE column take_multipliers(holding *h, int k, int pivot_row) {
    column *c = &h->live[0], multipliers;
    const scalar pivot = entry_in_row(*c, pivot_row);
    const divisor by = divisor_of(pivot);
    if (TASK == INVERT && team_lane() == 0) h->diagonal[k] = pivot;
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        const bool changes = held_row(i) != pivot_row && (TASK == INVERT || h->position[i] >= k);
        multipliers.at[i] = choose(changes, divided(c->at[i], by), scalar_of(0));
        c->at[i] = TASK == INVERT ? scalar_of(!changes) : choose(changes, multipliers.at[i], c->at[i]);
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

/* Two buffers take turns, so one barrier a step is enough. */
INLINE void hand_over(const holding *h, int k, bool owner, int *tag, column *multipliers) {
    scalar *buffer = h->multipliers + k % 2 * HELD_ROWS * LANES;
    if (owner) {
        UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) buffer[held_row(i)] = multipliers->at[i];
        if (team_lane() == 0) h->tags[k % 2] = *tag;
    }
    barrier();
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) multipliers->at[i] = buffer[held_row(i)];
    *tag = h->tags[k % 2];
}

INLINE void exchange_positions(holding *h, int k, int tag) {
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) {
        const bool is_pivot = held_row(i) == tagged_row(tag);
        h->came_from[i] = is_pivot ? h->position[i] : h->came_from[i];
        h->position[i] = is_pivot ? k : h->position[i] == k ? tagged_position(tag) : h->position[i];
    }
}

/* Step k, within the stage that finishes each warp's columns `first` to end - 1. */
INLINE void step(holding *h, int k, int first, int end) {
    const bool owner = k % WARPS == h->warp;
    int tag = 0;
    column multipliers = {{scalar_of(0)}};
    if (owner) {
        tag = find_pivot(h, k);
        multipliers = take_multipliers(h, k, tagged_row(tag));
        retire_column(h, first, end);
    }
    if (WARPS > 1) hand_over(h, k, owner, &tag, &multipliers);
    exchange_positions(h, k, tag);
    /* a[:, j] -= multipliers · a[pivot row, j]. A lone warp has just retired a column, whatever the step. */
    UNROLLED_FOR (int j = 0; j < HELD_COLUMNS - first - (WARPS == 1 && TASK != INVERT); j++) {
        const scalar u = entry_in_row(h->live[j], tagged_row(tag));
        UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) h->live[j].at[i] = minus_product(h->live[j].at[i], multipliers.at[i], u);
    }
}

/* P A = L U, leaving a warp's columns in `finished` and, for a wide matrix, then in `live`.

   For an inverse it is Gauss-Jordan, which leaves in `live` the rows of A⁻¹ Pᵀ, each times its pivot. */
INLINE void eliminate(holding *h) {
    enum { COLUMNS_IN_STAGE = TASK == INVERT ? OWN_STEPS : STAGE };
    UNROLLED_FOR (int i = 0; i < HELD_ROWS; i++) h->position[i] = h->came_from[i] = holds_row(i) ? held_row(i) : -1;
    UNROLLED_FOR (int first = 0; first < OWN_STEPS; first += COLUMNS_IN_STAGE) {
        const int end = MIN(first + COLUMNS_IN_STAGE, OWN_STEPS);
        if (TASK != INVERT) UNROLLED_FOR (int j = first; j < end; j++) h->finished[j] = h->live[0];
        ROLLED_FOR (int k = first * WARPS; k < MIN(end * WARPS, STEPS); k++) step(h, k, first, end);
        if (end * WARPS > STEPS && held_column(end - 1, h->warp) >= STEPS) retire_column(h, first, end);
    }
}
