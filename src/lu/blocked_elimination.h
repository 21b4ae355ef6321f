/* Right-looking LU of any size by a whole block, in place in global memory. */
#pragma once
#include "lu/blocked_memory.h"
#include "lu/exchange.h"
#include "lu/results.h"
#include "triangular/blocked.h"

enum { WARPS = THREADS / WARP };

typedef struct {
    panel_memory panel;
    claim claims[WARPS];
    int rows[WARPS];
    int pivots[PANEL], origins[2 * PANEL];
} block_memory;

typedef char
    fits_its_bound[sizeof(block_memory) <= BLOCKED_SHARED_BYTES(ELEMENT_BYTES, PANEL, STRIP) ? 1 : -1];

/* The first row among the threads with the largest claim. Another barrier must come before the next call. */
INLINE int winning_row(block_memory *memory, claim own, int row) {
    claim largest = largest_claim(own, WARP);
    row = smallest_word(own == largest ? row : MOST_ROWS, WARP);
    if (thread_index() % WARP == 0) {
        memory->claims[thread_index() / WARP] = largest;
        memory->rows[thread_index() / WARP] = row;
    }
    barrier();
    UNROLLED_FOR (int w = 0; w < WARPS; w++) {
        const claim other = memory->claims[w];
        if (other > largest || (other == largest && memory->rows[w] < row)) row = memory->rows[w];
        largest = MAX(largest, other);
    }
    return row;
}

/* Factors a rows×width panel and leaves its pivots in memory->pivots. A thread keeps the same rows
   throughout, so it needs no barrier between updating them and searching them. */
INLINE void factor_panel(block_memory *memory, view a, int rows, int width) {
    ROLLED_FOR (int k = 0; k < width; k++) {
        claim largest = NO_CLAIM;
        int pivot = MOST_ROWS;
        ROLLED_FOR (int i = thread_index(); i < rows; i += THREADS) {
            const claim own = i >= k ? claim_of(*at(a, i, k)) : (claim)NO_CLAIM;
            pivot = own > largest ? i : pivot;
            largest = MAX(largest, own);
        }
        pivot = winning_row(memory, largest, pivot);
        if (thread_index() == 0) memory->pivots[k] = pivot;
        if (thread_index() < width) {
            const scalar upper = *at(a, k, thread_index());
            *at(a, k, thread_index()) = *at(a, pivot, thread_index());
            *at(a, pivot, thread_index()) = upper;
        }
        barrier();
        ROLLED_FOR (int i = thread_index(); i < rows; i += THREADS) {
            if (i <= k) continue;
            const scalar multiplier = divided(*at(a, i, k), divisor_of(*at(a, k, k)));
            ROLLED_FOR (int j = k + 1; j < width; j += 4) {
                scalar updated[4]; /* all read before any is written, so that the reads overlap */
                UNROLLED_FOR (int e = 0; e < 4; e++)
                    updated[e] = minus_product(*at(a, i, MIN(j + e, width - 1)), multiplier,
                                               *at(a, k, MIN(j + e, width - 1)));
                UNROLLED_FOR (int e = 0; e < 4; e++)
                    if (j + e < width) *at(a, i, j + e) = updated[e];
            }
            *at(a, i, k) = multiplier;
        }
    }
    barrier();
}

INLINE void factor_panel_on_chip(block_memory *memory, view a, int rows, int width) {
    stage_strip(&memory->panel, a, rows, width);
    factor_panel(memory, strip_view(&memory->panel), rows, width);
    for (int e = thread_index(); e < rows * PANEL; e += THREADS)
        if (e % PANEL < width) *at(a, e / PANEL, e % PANEL) = memory->panel.strip[e / PANEL][e % PANEL];
}

/* Exchanges rows first + k and memory->pivots[k] for k < count, or undoes that. The rows that change are
   gathered from their origins all at once, since one exchange after another would wait for
   memory each time. */
INLINE void exchange_rows(block_memory *memory, view x, i64 columns, int first, int count, bool undoing) {
    enum { ACROSS = 64, DOWN = THREADS / ACROSS, SHARE = 2 * PANEL / DOWN };
    const int *pivots = memory->pivots;
    const int t = thread_index();
    if (t < 2 * count)
        memory->origins[t] =
            origin_of(t < count ? first + t : pivots[t - count], pivots, first, count, undoing);
    barrier();
    ROLLED_FOR (i64 left = 0; left < columns; left += ACROSS) {
        const i64 j = left + t % ACROSS;
        scalar moved[SHARE];
        UNROLLED_FOR (int s = 0; s < SHARE; s++) {
            const int move = s * DOWN + t / ACROSS;
            moved[s] = j < columns && move < 2 * count ? *at(x, memory->origins[move], j) : scalar_of(0);
        }
        barrier();
        UNROLLED_FOR (int s = 0; s < SHARE; s++) {
            const int move = s * DOWN + t / ACROSS;
            if (j < columns && move < 2 * count)
                *at(x, move < count ? first + move : pivots[move - count], j) = moved[s];
        }
    }
    barrier();
}

/* P A = L U. A solve carries its `carried` right-hand sides along, X = L⁻¹ P X, so neither it nor a
   determinant needs later exchanges made in the finished columns of L. */
INLINE void factor(block_memory *memory, view a, pivot_list pivots, int rows, int columns, view x,
                   i64 carried) {
    ROLLED_FOR (int k = 0; k < MIN(rows, columns); k += PANEL) {
        const int width = MIN(PANEL, MIN(rows, columns) - k), end = k + width;
        if (rows - k <= STRIP)
            factor_panel_on_chip(memory, from(a, k, k), rows - k, width);
        else
            factor_panel(memory, from(a, k, k), rows - k, width);
        if (thread_index() < width) set_pivot(pivots, k + thread_index(), k + memory->pivots[thread_index()]);
        if (TASK == FACTOR || TASK == INVERT) exchange_rows(memory, from(a, k, 0), k, 0, width, false);
        ROLLED_FOR (int in_x = 0; in_x <= (TASK == SOLVE); in_x++) {
            const view rest = in_x ? from(x, k, 0) : from(a, k, end);
            const i64 count = in_x ? carried : columns - end;
            exchange_rows(memory, rest, count, 0, width, false);
            eliminate_panel(&memory->panel, from(a, k, k), true, rest, rows - k, count);
        }
    }
}

/* X = P X, or Pᵀ X. */
INLINE void apply_pivots(block_memory *memory, pivot_list pivots, view x, int n, i64 columns, bool undoing) {
    ROLLED_FOR (int turn = 0; turn < n; turn += PANEL) {
        const int first = undoing ? (n - 1) / PANEL * PANEL - turn : turn, count = MIN(PANEL, n - first);
        if (thread_index() < count) memory->pivots[thread_index()] = pivot_at(pivots, first + thread_index());
        barrier();
        exchange_rows(memory, x, columns, first, count, undoing);
    }
}
