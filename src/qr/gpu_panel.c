/* GPU kernel: a block factors a panel of up to PANEL columns in its registers. A few lanes share a row, and
   take turns at its aligned units. A thread then has SLOTS rows of HELD columns, so that each entry of a
   reflector that it is given serves many products. */
#include "blocked/shape.h"
#include "kernel/block_reduce.h"
#include "qr/blocked_job.h"
#include "qr/reflector.h"

enum {
    WARPS = THREADS / WARP,
    LANES = PANEL_LANES(PANEL),
    HELD = PANEL / LANES,
    IN_A_UNIT = MIN(16 / ELEMENT_BYTES, HELD)
};

typedef struct __attribute__((aligned(16))) {
    scalar entries[HELD];
} held_row;

typedef struct {
    real squares[MOST_PANEL_WARPS];
    scalar alpha, products[WARPS][PANEL];
} exchange;

INLINE exchange *shared(void) { return (exchange *)(shared_memory() + WARP_ROOM_BYTES); }

INLINE int lane(void) { return thread_index() % LANES; }

/* The panel's diagonal is in slot 0. */
INLINE int row_of(int slot) { return slot * (THREADS / LANES) + thread_index() / LANES; }
INLINE int column_of(int c) { return (c / IN_A_UNIT * LANES + lane()) * IN_A_UNIT + c % IN_A_UNIT; }

INLINE real pooled_sum(real own) { return block_sum(lane() ? 0 : own, (real *)shared_memory()); }
INLINE real pooled_largest(real own) { return block_largest(own, (real *)shared_memory()); }
INLINE bool pooled_any(mask own) { return own; } /* which follows from sums that all threads have */

INLINE void move_row(held_row *row, scalar *stored, int count, bool storing) {
    UNROLLED_FOR (int c = 0; c < HELD; c += IN_A_UNIT) {
        scalar *near = row->entries + c, *far = stored + column_of(c);
        if (column_of(c) + IN_A_UNIT <= count)
            copy_unit((char *)(storing ? far : near), (char *)(storing ? near : far), 16);
        else
            UNROLLED_FOR (int e = 0; e < IN_A_UNIT - 1; e++)
                if (column_of(c) + e < count) *(storing ? far + e : near + e) = storing ? near[e] : far[e];
    }
}

/* From row `top` down, in column c of lane `owner`. Gives each thread its rows of v, with the zeros and
 * the 1. */
INLINE reflector share_reflector(const held_row *held, int top, int c, int owner, scalar *v) {
    UNROLLED_FOR (int s = 0; s < SLOTS; s++) v[s] = shuffle(held[s].entries[c], owner, LANES);
    if (row_of(0) == top && lane() == 0) shared()->alpha = v[0];
    v[0] = choose(row_of(0) > top, v[0], scalar_of(0));
    const view x = make_view(v, 1, 0);
    real squares = squares_of(x, SLOTS);
    UNROLLED_FOR (int distance = LANES; distance < WARP; distance *= 2)
        squares += butterfly(squares, distance);
    if (thread_index() % WARP == 0) shared()->squares[thread_index() / WARP] = squares;
    barrier();
    real sums[4] = {0};
    UNROLLED_FOR (int warp = 0; warp < WARPS; warp++) sums[warp % 4] += shared()->squares[warp];
    const reflector h = reflector_given(shared()->alpha, sums[0] + sums[1] + (sums[2] + sums[3]), x, SLOTS);
    UNROLLED_FOR (int s = 0; s < SLOTS; s++) v[s] = multiplied(v[s], h.by.factor);
    v[0] = choose(row_of(0) == top, scalar_of(1), v[0]);
    return h;
}

/* A -= conj(tau) v vᴴ A, in the columns after k. None is held before `first`. */
INLINE void reflect_later_columns(held_row *held, int k, int first, const scalar *v, scalar tau) {
    scalar products[HELD] = {0};
    UNROLLED_FROM (c, first, HELD)
        UNROLLED_FOR (int s = 0; s < SLOTS; s++)
            products[c] = plus_inner(products[c], v[s], held[s].entries[c]);
    const int summed = spread_totals(products, HELD, LANES);
    if (thread_index() % WARP < PANEL)
        shared()->products[thread_index() / WARP][summed * LANES + lane()] = products[0];
    barrier();
    scalar sums[2] = {0};
    UNROLLED_FOR (int warp = 0; warp < WARPS; warp++)
        sums[warp % 2] = added(sums[warp % 2], shared()->products[warp][thread_index() % PANEL]);
    const scalar weights = choose(column_of(thread_index() % PANEL / LANES) > k,
                                  multiplied(conjugated(tau), added(sums[0], sums[1])), scalar_of(0));
    UNROLLED_FROM (c, first, HELD) {
        const scalar weight = shuffle(weights, c * LANES + lane(), PANEL);
        UNROLLED_FOR (int s = 0; s < SLOTS; s++)
            held[s].entries[c] = minus_product(held[s].entries[c], v[s], weight);
    }
}

/* Reflector r lies in the column of `a` with that number. */
INLINE void reflect_by_earlier(held_row *held, view a, int rows, int r, scalar tau) {
    scalar v[SLOTS];
    const scalar *next = at(a, row_of(0), r);
    UNROLLED_FOR (int s = 0; s < SLOTS; s++, next += THREADS / LANES * a.row_step)
        v[s] = row_of(s) < rows ? *next : scalar_of(0);
    v[0] = choose(row_of(0) > r, v[0], one_if(row_of(0) == r));
    reflect_later_columns(held, -1, 0, v, tau);
    barrier();
}

INLINE void run(const qr_panel *job, i64 block) {
    const view a = view_of(&job->part.batch, &job->h.v, job->part.first + block);
    const view tau = view_of(&job->part.batch, &job->h.tau, job->part.first + block);
    const int rows = job->h.rows, earlier = PANEL < BLOCK_WIDTH(ELEMENT_BYTES) ? job->earlier : 0,
              count = job->h.count - earlier;
    held_row held[SLOTS] = {0};
    UNROLLED_FOR (int s = 0; s < SLOTS; s++)
        if (row_of(s) < rows) move_row(held + s, at(a, row_of(s), earlier), count, false);
    ROLLED_FOR (int r = 0; r < earlier; r++) reflect_by_earlier(held, a, rows, r, *at(tau, r, 0));
    UNROLLED_FOR (int first = 0; first < HELD; first += IN_A_UNIT)
        ROLLED_FOR (int owner = 0; owner < LANES; owner++)
            UNROLLED_FOR (int e = 0; e < IN_A_UNIT; e++) {
                const int c = first + e, k = first * LANES + owner * IN_A_UNIT + e, top = earlier + k;
                if (k >= count) continue;
                scalar v[SLOTS];
                const reflector h = share_reflector(held, top, c, owner, v);
                if (thread_index() == 0) *at(tau, top, 0) = h.tau;
                reflect_later_columns(held, k, first, v, h.tau);
                v[0] =
                    choose(row_of(0) > top, v[0], row_of(0) == top ? from_real(h.beta) : held[0].entries[c]);
                UNROLLED_FOR (int s = 0; s < SLOTS; s++)
                    held[s].entries[c] = choose(lane() == owner, v[s], held[s].entries[c]);
            }
    UNROLLED_FOR (int s = 0; s < SLOTS; s++)
        if (row_of(s) < rows) move_row(held + s, at(a, row_of(s), earlier), count, true);
}

ENTRY(run, qr_panel)
