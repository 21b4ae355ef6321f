/* GPU kernel: a block applies reflectors to a tile's worth of C's columns, WIDTH reflectors at a time. The
   columns are the tile's rows: Wᵀ = Cᵀ conj(V) is weighed by substitution with Vᴴ V and tau, and then Cᵀ -=
   Wᵀ Vᵀ. */
#include "blocked/tile_triangle.h"
#include "qr/reflect_job.h"

enum { QUARTER = WIDTH / 2 / FRAGMENT, DEEP = DEPTH / FRAGMENT };

/* With the reflectors' zeros and ones in place of R. */
INLINE chunk next_reflecting_chunk(factors f, int first) {
    const chunk c = next_chunk(f, first);
    if (first >= WIDTH) return c;
    FOR_BY_4 (int e = thread_index(); e < WIDTH * DEPTH; e += THREADS) {
        const int r = e / DEPTH, i = first + e % DEPTH;
        if (i <= r) *at(c.right, r, i - first) = one_if(i == r && r < f.columns);
    }
    barrier();
    return c;
}

/* Stages Wᵀ, and makes Vᵀ conj(V) the tile's triangle. Each warp sums a quarter of that. */
INLINE void project(factors f) {
    const product_form form = {QUARTER, QUARTER, false, CONJUGATE};
    const int top = thread_index() / WARP / 2 * (WIDTH / 2), left = thread_index() / WARP % 2 * (WIDTH / 2);
    const bool wanted = top == left || (top < left) != BACKWARD;
    fragment sums[DOWN * ACROSS] = {0}, gram[QUARTER * QUARTER] = {0};
    start_chunks(f);
    ROLLED_FOR (int first = 0; first < f.depth; first += DEPTH) {
        const chunk c = next_reflecting_chunk(f, first);
        if (first < f.depth - f.blank) add_chunk(sums, c, f.rows);
        if (wanted) add_steps(gram, form, from(c.right, top, 0), from(c.right, left, 0), DEPTH);
    }
    stage_sums(sums, false);
    UNROLLED_FOR (int g = 0; g < QUARTER * QUARTER; g++)
        UNROLLED_FOR (int e = 0; e < OWN_ENTRIES; e++) {
            const int earlier = turn_of(top + g / QUARTER * FRAGMENT + own_row());
            const int later = turn_of(left + g % QUARTER * FRAGMENT + own_column(e));
            if (later > earlier) *coefficient(later, earlier) = own_entry(gram + g, e);
        }
}

INLINE void subtract_weighted(factors f) {
    const product_form form = {DOWN, DEEP, false, false};
    ROLLED_FOR (int first = 0; first < f.depth; first += DEPTH) {
        const chunk c = next_reflecting_chunk(f, first);
        if (patch_top() >= f.rows) continue;
        fragment sums[DOWN * DEEP] = {0};
        add_steps(sums, form, from(staged_tile(), patch_top(), 0), transposed(c.right), WIDTH);
        const int top = patch_top() + own_row();
        const view old = from(c.left, top, own_column(0)), result = from(f.left, top, first + own_column(0));
        UNROLLED_FOR (int g = 0; g < DOWN * DEEP; g++)
            UNROLLED_FOR (int e = 0; e < OWN_ENTRIES; e++) {
                const int i = g / DEEP * FRAGMENT, j = g % DEEP * FRAGMENT + e;
                const scalar entry = added(*at(old, i, j), negated(own_entry(sums + g, e)));
                if (i < f.rows - top && j < f.depth - first - own_column(0)) *at(result, i, j) = entry;
            }
    }
}

INLINE void run(const reflect_job *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const i64 across = CEIL_DIV(job->columns, TILE), index = job->part.first + block / across;
    const int left = (int)((across - 1 - block % across) * TILE), end = left + MIN(job->columns - left, TILE);
    const int count = job->identity ? MIN(job->h.count, end) : job->h.count;
    ROLLED_FOR (int turn = 0; turn < count; turn += WIDTH) {
        const int k = BACKWARD ? (count - 1) / WIDTH * WIDTH - turn : turn, width = MIN(count - k, WIDTH);
        const int start = job->identity ? MAX(left, k) : left;
        const factors f = {transposed(from(view_of(batch, &job->c, index), k, start)),
                           transposed(from(view_of(batch, &job->h.v, index), k, k)),
                           end - start,
                           width,
                           job->h.rows - k,
                           turn ? 0 : job->blank_rows};
        if (thread_index() < WIDTH) {
            const int r = turn_of(thread_index());
            const scalar tau = r < width ? *at(view_of(batch, &job->h.tau, index), k + r, 0) : scalar_of(0);
            divisors()[thread_index()] = multiplier_of(conjugated_if(!BACKWARD, tau));
        }
        project(f);
        barrier();
        start_chunks(f);
        substitute_in_tile(0, f.rows, false);
        subtract_weighted(f);
        barrier();
    }
}

ENTRY(run, reflect_job)
