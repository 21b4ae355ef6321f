/* GPU kernel: a block factors a panel of up to PANEL columns, and makes its exchanges in its window's columns
   of L. A thread holds SLOTS rows. If that is 0, they are too many, and stay in global memory. */
#include "kernel/team.h"
#include "lu/block_exchange.h"
#include "lu/results.h"

enum { WARPS = THREADS / WARP, IN_A_UNIT = 16 / ELEMENT_BYTES };

typedef struct __attribute__((aligned(16))) {
    scalar entries[PANEL];
} held_row;

typedef struct {
    claim strength;
    int place;
} bid;

/* A warp's best row. */
typedef struct {
    held_row row;
    bid best;
} offer;

INLINE offer *offers_for(int k) { return (offer *)(shared_memory() + EXCHANGE_BYTES) + k % 2 * WARPS; }

INLINE bid no_bid(void) {
    const bid none = {NO_CLAIM, MOST_ROWS};
    return none;
}

/* The first of the largest. */
INLINE bid better_bid(bid best, claim strength, int place) {
    const bid other = {strength, place};
    return strength > best.strength || (strength == best.strength && place < best.place) ? other : best;
}

INLINE bid best_in_warp(bid own) {
    const claim largest = largest_claim(own.strength, WARP);
    const bid best = {largest, smallest_word(own.strength == largest ? own.place : MOST_ROWS, WARP)};
    return best;
}

/* Given each warp's best. Notes the pivot. */
INLINE const offer *winning_offer(bid own, int k) {
    offer *offers = offers_for(k);
    if (thread_index() % WARP == 0) offers[thread_index() / WARP].best = own;
    barrier();
    const int warp = thread_index() % WARPS;
    const bid offered = offers[warp].best;
    const int place = best_in_warp(offered).place;
    if (thread_index() == 0) shared_pivots()[k] = place;
    return offers + smallest_word(offered.place == place ? warp : WARPS, WARP);
}

INLINE void eliminate(scalar *row, const scalar *pivot_row, divisor by, int k) {
    row[k] = divided(row[k], by);
    UNROLLED_FROM (j, k + 1, PANEL) row[j] = minus_product(row[j], row[k], pivot_row[j]);
}

/* The aligned units that hold columns `first` to `end` - 1. Rows of `lu` are made of such, and what the last
   has past the panel is rewritten later. */
INLINE void copy_row(scalar *to, const scalar *source, int first, int end) {
    UNROLLED_FOR (int j = 0; j < PANEL; j += IN_A_UNIT)
        if (j + IN_A_UNIT > first && j < end) copy_unit((char *)(to + j), (const char *)(source + j), 16);
}

#if SLOTS
/* Rows never move: each knows its place, and is put there at the end. */
INLINE void factor_panel(view a, int *origins, bool starts, int rows, int width) {
    held_row held[SLOTS] = {0};
    int places[SLOTS], came_from[SLOTS];
    UNROLLED_FOR (int s = 0; s < SLOTS; s++) {
        const int i = s * THREADS + thread_index();
        places[s] = i < rows ? i : -1;
        came_from[s] = starts || i >= rows ? i : origins[i];
        if (i < rows) copy_row(held[s].entries, at(a, i, 0), 0, width);
    }
    UNROLLED_FOR (int k = 0; k < PANEL; k++) {
        if (k >= width) continue;
        bid best = no_bid();
        UNROLLED_FOR (int s = 0; s < SLOTS; s++)
            if (places[s] >= k) best = better_bid(best, claim_of(held[s].entries[k]), places[s]);
        best = best_in_warp(best);
        UNROLLED_FOR (int s = 0; s < SLOTS; s++)
            if (places[s] == best.place)
                copy_row(offers_for(k)[thread_index() / WARP].row.entries, held[s].entries, k, PANEL);
        const offer *winner = winning_offer(best, k);
        const divisor by = divisor_of(winner->row.entries[k]);
        UNROLLED_FOR (int s = 0; s < SLOTS; s++) {
            places[s] = after_exchange(places[s], k, winner->best.place);
            if (places[s] > k) eliminate(held[s].entries, winner->row.entries, by, k);
        }
    }
    UNROLLED_FOR (int s = 0; s < SLOTS; s++)
        if (places[s] >= 0) {
            copy_row(at(a, places[s], 0), held[s].entries, 0, width);
            origins[places[s]] = came_from[s];
        }
}
#else
/* A thread keeps the same rows throughout, so it needs no barrier between updating them and searching them.
 */
INLINE void factor_panel(view a, int *origins, bool starts, int rows, int width) {
    ROLLED_FOR (int i = thread_index(); starts && i < rows; i += THREADS) origins[i] = i;
    UNROLLED_FOR (int k = 0; k < PANEL; k++) {
        if (k >= width) continue;
        bid best = no_bid();
        FOR_BY_4 (int i = thread_index(); i < rows; i += THREADS)
            if (i >= k) best = better_bid(best, claim_of(*at(a, i, k)), i);
        const int pivot = winning_offer(best_in_warp(best), k)->best.place;
        scalar *pivot_row = offers_for(k)->row.entries;
        if (thread_index() < width) {
            pivot_row[thread_index()] = *at(a, pivot, thread_index());
            *at(a, pivot, thread_index()) = *at(a, k, thread_index());
            *at(a, k, thread_index()) = pivot_row[thread_index()];
        } else if (thread_index() == PANEL) {
            const int origin = origins[pivot];
            origins[pivot] = origins[k];
            origins[k] = origin;
        }
        barrier();
        const divisor by = divisor_of(pivot_row[k]);
        ROLLED_FOR (int i = thread_index(); i < rows; i += THREADS) {
            held_row own = {0};
            if (i <= k) continue;
            copy_row(own.entries, at(a, i, 0), k, width);
            eliminate(own.entries, pivot_row, by, k);
            copy_row(at(a, i, 0), own.entries, k, width);
        }
    }
}
#endif

INLINE void run(const lu_steps *steps, i64 block) {
    const lu_job *job = &steps->job;
    const i64 index = steps->part.first + block;
    const int k = steps->k, width = steps->width;
    const view given = from(view_of(&job->batch, &steps->lu, index), k, 0);
    int *origins = (int *)matrix_at(&job->batch, &steps->origins, index);
    factor_panel(make_view(given.data + k, given.row_step, 1), origins + k, k == 0, job->form.rows - k,
                 width);
    barrier();
    if (thread_index() < width)
        set_pivot(pivots_of(job, index), k + thread_index(), k + shared_pivots()[thread_index()]);
    exchange_rows(make_view(given.data + steps->first, given.row_step, IN_A_UNIT),
                  (k - steps->first) / IN_A_UNIT, 16, 0, width, false);
}

ENTRY(run, lu_steps)
