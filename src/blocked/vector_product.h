/* A block multiplies a vector by a matrix of aligned columns in global memory, reading it once. A lane has a
   unit of rows, and a warp some columns at a time. ROWS is the room of a step's vectors on chip, or 0. */
#pragma once
#include "blocked/reduction.h"
#include "kernel/team.h"
#include "kernel/view.h"

enum { WARPS = THREADS / WARP, IN_A_UNIT = 16 / ELEMENT_BYTES, BAND = WARP * IN_A_UNIT, AT_ONCE = 8 };

typedef struct __attribute__((aligned(16))) {
    scalar entries[IN_A_UNIT];
} unit;

INLINE scalar *step_vector(view a, int n, int which) {
    return ROWS ? (scalar *)(shared_memory() + WARP_ROOM_BYTES + 16 * THREADS) + which * ROWS
                : at(a, 0, (i64)n + TAU_COLUMN + 1 + which);
}

/* Adds the warp's total of dots[c] to totals[c], for c < count. Each exchange halves what a lane holds. */
INLINE void add_totals(scalar *totals, scalar *dots, int count) {
    int own = 0;
    UNROLLED_FOR (int distance = 1; distance < WARP; distance *= 2) {
        const int half = AT_ONCE / 2 / distance;
        const bool upper = thread_index() & distance;
        own += upper ? half : 0;
        UNROLLED_FOR (int c = 0; c < AT_ONCE / 2; c++)
            if (c < MAX(half, 1))
                dots[c] = added(choose(upper, dots[c + half], dots[c]),
                                scalar_butterfly(choose(upper, dots[c], dots[c + half]), distance));
    }
    if (thread_index() % WARP < AT_ONCE && own < count) totals[own] = added(totals[own], dots[0]);
}

/* Aᴴ v, conj(A) v, or A v from a Hermitian matrix's lower triangle. */
typedef enum { ADJOINT, CONJUGATED, HERMITIAN } product_kind;

typedef struct {
    int top, bottom, left, right;
} region;

/* A lane's rows start at `first`. */
typedef struct {
    int first;
    unit v, sums;
} share;

/* Clears what lies outside the region. A Hermitian matrix has half of its diagonal in the sums and half in
 * the dots. */
INLINE void trim(unit *loaded, region r, product_kind kind, int first) {
    UNROLLED_FOR (int c = 0; c < AT_ONCE; c++)
        UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++) {
            const int i = first + u, top = kind == HERMITIAN ? r.left + c : r.top;
            const scalar z = choose(i >= top && i < r.bottom, loaded[c].entries[u], scalar_of(0));
            loaded[c].entries[u] = kind == HERMITIAN && i == top ? from_real(real_part(z) / 2) : z;
        }
}

/* For the first columns of `r`. */
INLINE void multiply_columns(view a, region r, product_kind kind, share *s, const scalar *v, scalar *p) {
    const int end = kind == HERMITIAN ? MIN(r.right, s->first + IN_A_UNIT) : r.right;
    unit loaded[AT_ONCE] = {0};
    scalar dots[AT_ONCE] = {0};
    UNROLLED_FOR (int c = 0; c < AT_ONCE; c++)
        if (r.left + c < end && s->first < r.bottom)
            copy_unit((char *)&loaded[c], (const char *)at(a, s->first, r.left + c), sizeof(unit));
    const bool is_cut = s->first < (kind == HERMITIAN ? r.left + AT_ONCE : r.top) ||
                        (s->first < r.bottom && s->first + IN_A_UNIT > r.bottom);
    if (any_in_warp(is_cut)) trim(loaded, r, kind, s->first);
    UNROLLED_FOR (int c = 0; c < AT_ONCE; c++) {
        const scalar factor = kind == ADJOINT ? scalar_of(0) : v[MIN(r.left + c, r.right - 1)];
        UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++) {
            const scalar z = loaded[c].entries[u];
            if (kind != ADJOINT)
                s->sums.entries[u] =
                    plus_product(s->sums.entries[u], conjugated_if(kind == CONJUGATED, z), factor);
            dots[c] = plus_inner(dots[c], z, s->v.entries[u]);
        }
    }
    if (kind != CONJUGATED) add_totals(p + r.left, dots, r.right - r.left);
}

INLINE void add_band_sums(region r, int band, unit sums, scalar *p) {
    unit *partial = (unit *)(shared_memory() + WARP_ROOM_BYTES);
    const int i = band + thread_index();
    partial[thread_index()] = sums;
    barrier();
    if (i >= r.top && i < MIN(band + BAND, r.bottom)) {
        scalar sum = p[i];
        UNROLLED_FOR (int w = 0; w < WARPS; w++)
            sum = added(sum, ((scalar *)partial)[w * BAND + thread_index()]);
        p[i] = sum;
    }
    barrier();
}

/* Adds the product with a region to p. Vectors are indexed as A is. Two panels follow a Hermitian matrix, and
   the adjoints of their first `done` columns are taken too. Ends with a barrier. */
INLINE void add_product(view a, region r, product_kind kind, int done, const scalar *v, scalar *p) {
    enum { IN_A_SECTOR = 2 * IN_A_UNIT };
    const int warp = same_in_warp(thread_index() / WARP);
    ROLLED_FOR (int band = r.top / IN_A_SECTOR * IN_A_SECTOR; band < r.bottom; band += BAND) {
        share s = {band + thread_index() % WARP * IN_A_UNIT, {{0}}, {{0}}};
        UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++)
            if (kind != CONJUGATED && s.first + u >= r.top && s.first + u < r.bottom)
                s.v.entries[u] = v[s.first + u];
        region own = {r.top, r.bottom, r.left + warp * AT_ONCE,
                      kind == HERMITIAN ? MIN(band + BAND, r.right) : r.right};
        ROLLED_FOR (; own.left < own.right; own.left += WARPS * AT_ONCE)
            multiply_columns(a, own, kind, &s, v, p);
        ROLLED_FOR (int j = (WARPS - 1 - warp) * AT_ONCE; kind == HERMITIAN && j < 2 * REDUCING_PANEL;
                    j += WARPS * AT_ONCE) {
            const region panel = {r.top, r.bottom, r.right + j,
                                  r.right + j / REDUCING_PANEL * REDUCING_PANEL + done};
            if (panel.left < panel.right) multiply_columns(a, panel, ADJOINT, &s, v, p);
        }
        if (kind != ADJOINT) add_band_sums(r, band, s.sums, p);
    }
    if (kind == ADJOINT) barrier();
}

/* sum - Σ x[t] y[t] for t < count, or with conj(y). Loads go in batches, with no branch between them to wait
 * at. */
INLINE scalar minus_dot(scalar sum, view x, view y, int count, bool conjugate) {
    enum { BATCH = MIN(4 * IN_A_UNIT, 8) };
    ROLLED_FOR (int first = 0; first < count; first += BATCH) {
        scalar xs[BATCH], ys[BATCH];
        UNROLLED_FOR (int e = 0; e < BATCH; e++) {
            xs[e] = *at(x, 0, MIN(first + e, count - 1));
            ys[e] = *at(y, 0, MIN(first + e, count - 1));
        }
        UNROLLED_FOR (int e = 0; e < BATCH; e++)
            sum = minus_product(sum, choose(first + e < count, xs[e], scalar_of(0)),
                                conjugated_if(conjugate, ys[e]));
    }
    return sum;
}
