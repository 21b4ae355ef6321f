/* GPU kernel: a block factors one matrix, left-looking, tile by tile. */
#include "blocked/tile_triangle.h"
#include "cholesky/blocked_job.h"
#include "cholesky/pivot.h"
#include "kernel/team.h"

/* Of the staged tile's first rows, which become the triangle for the others. A lane has a row. A pivot that
   is not positive leaves 0 on the diagonal, unless it is a NaN. */
INLINE void factor_diagonal_block(void) {
    enum { SHUFFLES = ELEMENT_BYTES == 4 }; /* which take one word each */
    const int i = thread_index() % WIDTH;
    scalar x[WIDTH], *row = at(staged_tile(), i, 0);
    UNROLLED_FOR (int j = 0; j < WIDTH; j++) x[j] = thread_index() < WIDTH ? row[j] : scalar_of(0);
    real own_pivot = thread_index() < WIDTH ? real_part(row[i]) : 0; /* apart, so that it waits for no lane */
    UNROLLED_FOR (int k = 0; k < WIDTH; k++) {
        const real pivot = shuffle_real(SHUFFLES ? real_part(x[k]) : own_pivot, k, WIDTH);
        const pivot_root r = root_of(pivot);
        x[k] = i > k ? scaled(x[k], r.inverse) : from_real(i < k || pivot <= 0 ? 0 : r.root);
        own_pivot = plus_real_inner(own_pivot, negated(x[k]), x[k]);
        if (thread_index() < WIDTH && i > k) *coefficient(i, k) = x[k];
        if (thread_index() == k) divisors()[k] = multiplier_of(from_real(r.inverse));
        if (!SHUFFLES) warp_barrier();
        UNROLLED_FROM (j, k + 1, WIDTH)
            x[j] = minus_product(x[j], x[k],
                                 conjugated(SHUFFLES ? shuffle(x[k], j, WIDTH) : *coefficient(j, k)));
    }
    if (thread_index() < WIDTH)
        UNROLLED_FOR (int j = 0; j < WIDTH; j++) row[j] = x[j];
}

/* But for its first `skipped` rows. */
INLINE void clear_tile(view tile, int skipped, int rows, int width) {
    const bool downwards = lies_by_columns(tile);
    FOR_BY_4 (int e = thread_index(); e < TILE * WIDTH; e += THREADS) {
        const int i = downwards ? e % TILE : e / WIDTH, j = downwards ? e / TILE : e % WIDTH;
        if (i >= skipped && i < rows && j < width) *at(tile, i, j) = scalar_of(0);
    }
}

INLINE void run(const cholesky_window *job, i64 block) {
    const i64 index = job->part.first + block;
    const int n = job->n;
    ROLLED_FOR (int k = 0; k < n; k += WIDTH)
        ROLLED_FOR (int top = k; top < n; top += TILE) {
            const view a = view_of(&job->part.batch, &job->a, index),
                       l = view_of(&job->part.batch, &job->l, index);
            const factors f = {from(l, top, 0), from(l, k, 0), MIN(n - top, TILE), MIN(n - k, WIDTH), k, 0};
            const int own_rows = top == k ? WIDTH : 0;
            stage_difference(unpicked(from(a, top, k)), f);
            barrier();
            if (own_rows) {
                if (same_in_warp(thread_index() / WARP) == 0) factor_diagonal_block();
                barrier();
            }
            substitute_in_tile(own_rows, f.rows, true);
            store_tile(unpicked(from(l, top, k)), f.rows, f.columns);
            if (job->clears) clear_tile(from(transposed(l), top, k), own_rows, f.rows, f.columns);
            barrier();
        }
}

ENTRY(run, cholesky_window)
