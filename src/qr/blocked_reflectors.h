/* Applying reflectors to a matrix of any size in global memory, a panel at a time, with a whole block. */
#pragma once
#include "qr/block_reflector.h"
#include "qr/blocked_memory.h"

enum {
    STRIP = STRIP_COLUMN_BYTES / ELEMENT_BYTES,
    GROUPS = THREADS / CHUNK, /* of threads, which share out a column's reflectors and then its rows */
    SHARE = PANEL / GROUPS
};

typedef struct {
    view strip, weights, gram;
    scalar *tau;
} reflecting_memory;

INLINE reflecting_memory on_chip(void) {
    scalar *strip = (scalar *)(shared_memory() + WARP_ROOM_BYTES), *weights = strip + STRIP * STRIP_STEP;
    scalar *gram = weights + PANEL * CHUNK;
    const reflecting_memory m = {make_view(strip, STRIP_STEP, 1), make_view(weights, CHUNK, 1),
                                 make_view(gram, PANEL, 1), gram + PANEL * PANEL};
    return m;
}

/* `count` reflectors, stored below the diagonal of `v`. */
typedef struct {
    view v;
    int rows, count;
} panel;

/* Puts the rows from `top` on chip, with their zeros and ones, unless the panel is there whole. Gives how
   many there are. */
INLINE int stage_strip(panel p, int top, bool again) {
    const int rows = MIN(STRIP, p.rows - top), r = thread_index() % PANEL;
    if (again && p.rows <= STRIP) return rows;
    barrier();
    FOR_BY_4 (int i = thread_index() / PANEL; i < rows; i += THREADS / PANEL)
        *at(on_chip().strip, i, r) = top + i > r && r < p.count ? *at(p.v, top + i, r) : one_if(top + i == r);
    barrier();
    return rows;
}

INLINE void prepare_panel(panel p, const scalar *tau) {
    const reflecting_memory m = on_chip();
    const int r = thread_index() / PANEL, s = thread_index() % PANEL;
    scalar sum = scalar_of(0);
    ROLLED_FOR (int top = 0; top < p.rows; top += STRIP) {
        const int rows = stage_strip(p, top, false);
        FOR_BY_4 (int i = 0; i < rows; i++) sum = plus_inner(sum, *at(m.strip, i, r), *at(m.strip, i, s));
    }
    *at(m.gram, r, s) = sum;
    if (r == 0) m.tau[s] = s < p.count ? tau[s] : scalar_of(0);
}

/* weights = Vᴴ C */
INLINE void project(panel p, view c, bool present) {
    const reflecting_memory m = on_chip();
    const int j = thread_index() % CHUNK, first = thread_index() / CHUNK * SHARE;
    scalar sum[SHARE];
    UNROLLED_FOR (int r = 0; r < SHARE; r++) sum[r] = scalar_of(0);
    ROLLED_FOR (int top = 0; top < p.rows; top += STRIP) {
        const int rows = stage_strip(p, top, true);
        FOR_BY_16 (int i = 0; i < (present ? rows : 0); i++) {
            const scalar entry = *at(c, top + i, j);
            UNROLLED_FOR (int r = 0; r < SHARE; r++)
                sum[r] = plus_inner(sum[r], *at(m.strip, i, first + r), entry);
        }
    }
    UNROLLED_FOR (int r = 0; r < SHARE; r++) *at(m.weights, first + r, j) = sum[r];
}

/* C -= V weights */
INLINE void subtract_weighted(panel p, view c, bool present) {
    enum { AT_ONCE = 4 }; /* loads come before stores, which they could not pass */
    const reflecting_memory m = on_chip();
    const int j = thread_index() % CHUNK;
    scalar w[PANEL];
    UNROLLED_FOR (int r = 0; r < PANEL; r++) w[r] = *at(m.weights, r, j);
    ROLLED_FOR (int top = 0; top < p.rows; top += STRIP) {
        const int rows = stage_strip(p, top, true);
        ROLLED_FOR (int i = thread_index() / CHUNK * AT_ONCE; present && i < rows; i += GROUPS * AT_ONCE) {
            scalar entry[AT_ONCE];
            UNROLLED_FOR (int e = 0; e < AT_ONCE; e++) entry[e] = *at(c, top + MIN(i + e, rows - 1), j);
            UNROLLED_FOR (int r = 0; r < PANEL; r++)
                UNROLLED_FOR (int e = 0; e < AT_ONCE; e++)
                    entry[e] = minus_product(entry[e], *at(m.strip, i + e, r), w[r]);
            UNROLLED_FOR (int e = 0; e < AT_ONCE; e++)
                if (i + e < rows) *at(c, top + i + e, j) = entry[e];
        }
    }
}

/* Applies the panel, as `weigh` says, to `columns` columns. Ends with a barrier. */
INLINE void reflect(panel p, const scalar *tau, view c, int columns, bool adjoint) {
    const reflecting_memory m = on_chip();
    if (columns > 0) prepare_panel(p, tau);
    ROLLED_FOR (int left = 0; left < columns; left += CHUNK) {
        const bool present = thread_index() % CHUNK < columns - left;
        project(p, from(c, 0, left), present);
        barrier();
        if (thread_index() < CHUNK) weigh(from(m.weights, 0, thread_index()), m.gram, m.tau, PANEL, adjoint);
        barrier();
        subtract_weighted(p, from(c, 0, left), present);
        barrier();
    }
}

/* C = H(0) H(1) ... C. If C starts as the identity, H(k) changes no column before k. */
INLINE void apply_reflectors(view v, const scalar *tau, int rows, int steps, view c, int columns,
                             bool identity) {
    ROLLED_FOR (int k = ROUND_UP(steps, PANEL) - PANEL; k >= 0; k -= PANEL) {
        const panel p = {from(v, k, k), rows - k, MIN(PANEL, steps - k)};
        const int left = identity ? k : 0;
        reflect(p, tau + k, from(c, k, left), columns - left, false);
    }
}
