/* A block multiplies a vector by a matrix of aligned columns in global memory, reading it once. A lane has a
   unit of rows, and a warp some columns at a time. */
#pragma once
#include "blocked/step_vectors.h"

enum {
    WARPS = THREADS / WARP,
    BAND = WARP * IN_A_UNIT,
    AT_ONCE = COLUMNS_OF_A_WARP,
    WIDTH = WARPS * AT_ONCE
};

/* Adds the warp's total of dots[c] to totals[c], for c < count. */
INLINE void add_totals(scalar *totals, scalar *dots, int count) {
    const int own = spread_totals(dots, AT_ONCE, 1);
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
    unit *partial = unit_of_each_thread();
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
   the adjoints of their first `done` columns are taken too. A product that goes `backward` starts with what
   the last one left in cache. Ends with a barrier. */
INLINE void add_product(view a, region r, product_kind kind, int done, bool backward, const scalar *v,
                        scalar *p) {
    const int warp = same_in_warp(thread_index() / WARP);
    const int top = r.top / IN_A_SECTOR * IN_A_SECTOR, left = r.left + warp * AT_ONCE,
              way = backward ? -1 : 1;
    ROLLED_FOR (int band = backward ? last_turn(top, r.bottom, BAND) : top; band >= top && band < r.bottom;
                band += way * BAND) {
        share s = {band + thread_index() % WARP * IN_A_UNIT, {{0}}, {{0}}};
        UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++)
            if (kind != CONJUGATED && s.first + u >= r.top && s.first + u < r.bottom)
                s.v.entries[u] = v[s.first + u];
        region own = {r.top, r.bottom, left, kind == HERMITIAN ? MIN(band + BAND, r.right) : r.right};
        if (backward) own.left = last_turn(left, own.right, WIDTH);
        ROLLED_FOR (; own.left >= left && own.left < own.right; own.left += way * WIDTH)
            multiply_columns(a, own, kind, &s, v, p);
        ROLLED_FOR (int j = (WARPS - 1 - warp) * AT_ONCE; kind == HERMITIAN && j < 2 * REDUCING_PANEL;
                    j += WIDTH) {
            const region panel = {r.top, r.bottom, r.right + j,
                                  r.right + j / REDUCING_PANEL * REDUCING_PANEL + done};
            if (panel.left < panel.right) multiply_columns(a, panel, ADJOINT, &s, v, p);
        }
        if (kind != ADJOINT) add_band_sums(r, band, s.sums, p);
    }
    if (kind == ADJOINT) barrier();
}
