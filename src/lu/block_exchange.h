/* A block exchanges rows in global memory. Shared memory starts with the pivots, and then their rows'
 * origins. */
#pragma once
#include "kernel/simt.h"
#include "kernel/view.h"
#include "kernel/words.h"
#include "lu/blocked_job.h"
#include "lu/exchange.h"

enum { EXCHANGE_ACROSS = THREADS / EXCHANGE_DOWN };

INLINE int *shared_pivots(void) { return (int *)shared_memory(); }

/* Exchanges rows first + k and shared_pivots()[k] for k < count, or undoes that, in `columns` pieces of
   `bytes`. The rows that change are gathered from their origins all at once, since one exchange after another
   would wait for memory each time. A barrier must come before, and one ends it. */
INLINE void exchange_rows(view x, int columns, int bytes, int first, int count, bool undoing) {
    const int *pivots = shared_pivots();
    int *origins = shared_pivots() + MOST_EXCHANGES;
    const int t = thread_index();
    if (t < 2 * count) {
        const int row = t < count ? first + t : pivots[t - count],
                  origin = origin_of(row, pivots, first, count, undoing);
        origins[t] = origin == row || (t >= count && row >= first && row < first + count) ? -1 : origin;
    }
    barrier();
    ROLLED_FOR (int left = 0; left < columns; left += EXCHANGE_ACROSS) {
        const int j = left + t % EXCHANGE_ACROSS;
        wide_unit moved[MOVES_OF_A_THREAD];
        UNROLLED_FOR (int s = 0; s < MOVES_OF_A_THREAD; s++) {
            const int move = s * EXCHANGE_DOWN + t / EXCHANGE_ACROSS;
            if (j < columns && move < 2 * count && origins[move] >= 0)
                copy_unit((char *)&moved[s], (const char *)at(x, origins[move], j), bytes);
        }
        barrier();
        UNROLLED_FOR (int s = 0; s < MOVES_OF_A_THREAD; s++) {
            const int move = s * EXCHANGE_DOWN + t / EXCHANGE_ACROSS;
            if (j < columns && move < 2 * count && origins[move] >= 0)
                copy_unit((char *)at(x, move < count ? first + move : pivots[move - count], j),
                          (const char *)&moved[s], bytes);
        }
    }
    barrier();
}
