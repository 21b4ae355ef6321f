/* A block multiplies a vector by a Hermitian matrix in global memory, reading only its lower triangle, and
   that once. A lane has a unit of rows, and a warp some columns at a time. */
#pragma once
#include "eigh/blocked_job.h"
#include "kernel/team.h"
#include "kernel/view.h"

enum { WARPS = THREADS / WARP, IN_A_UNIT = 16 / ELEMENT_BYTES, BAND = WARP * IN_A_UNIT, AT_ONCE = 8 };

typedef struct __attribute__((aligned(16))) {
    scalar entries[IN_A_UNIT];
} unit;

INLINE unit load_unit(const scalar *source, bool wanted) {
    unit loaded = {0};
    if (wanted) copy_unit((char *)&loaded, (const char *)source, sizeof loaded);
    return loaded;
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

/* A lane's rows, from `first`, and its part of the vector. */
typedef struct {
    int first, top, n;
    unit v;
} share;

/* For columns `j` to `end` - 1: sums += A v, and p += Aᴴ v, with half of the diagonal in each. */
INLINE void multiply_columns(view a, share s, int j, int end, const scalar *v, unit *sums, scalar *p) {
    unit loaded[AT_ONCE];
    scalar dots[AT_ONCE];
    UNROLLED_FOR (int c = 0; c < AT_ONCE; c++)
        loaded[c] = load_unit(at(a, s.first, j + c), j + c < MIN(end, s.first + IN_A_UNIT) && s.first < s.n);
    UNROLLED_FOR (int c = 0; c < AT_ONCE; c++) {
        const scalar factor = v[MIN(j + c, end - 1)];
        dots[c] = scalar_of(0);
        UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++) {
            const int i = s.first + u;
            const scalar stored = loaded[c].entries[u];
            const scalar z = i == j + c ? from_real(real_part(stored) / 2)
                                        : choose(i > j + c && i < s.n, stored, scalar_of(0));
            sums->entries[u] = plus_product(sums->entries[u], z, factor);
            dots[c] = plus_inner(dots[c], z, s.v.entries[u]);
        }
    }
    add_totals(p + j, dots, end - j);
}

/* totals += Bᴴ v, for `count` columns. */
INLINE void project_on_columns(view b, share s, int count, scalar *totals) {
    unit loaded[AT_ONCE];
    scalar dots[AT_ONCE];
    UNROLLED_FOR (int c = 0; c < AT_ONCE; c++)
        loaded[c] = load_unit(at(b, s.first, c), c < count && s.first < s.n);
    UNROLLED_FOR (int c = 0; c < AT_ONCE; c++) {
        dots[c] = scalar_of(0);
        UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++)
            if (s.first + u >= s.top && s.first + u < s.n)
                dots[c] = plus_inner(dots[c], loaded[c].entries[u], s.v.entries[u]);
    }
    add_totals(totals, dots, count);
}

/* From row and column `top` on: p += A v. After p come Vᴴ v and Wᴴ v, of `done` columns each, which it adds
   to as well. Ends with a barrier. */
INLINE void add_hermitian_product(view a, int n, int top, int done, const scalar *v, scalar *p) {
    enum { FURTHER_GROUPS = 2 * REDUCING_PANEL / AT_ONCE, IN_A_SECTOR = 2 * IN_A_UNIT };
    unit *partial = (unit *)(shared_memory() + WARP_ROOM_BYTES);
    const int warp = thread_index() / WARP;
    ROLLED_FOR (int band = top / IN_A_SECTOR * IN_A_SECTOR; band < n; band += BAND) {
        const int end = MIN(band + BAND, n);
        share s = {band + thread_index() % WARP * IN_A_UNIT, top, n, {{0}}};
        unit sums = {0};
        UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++)
            if (s.first + u >= top && s.first + u < n) s.v.entries[u] = v[s.first + u];
        ROLLED_FOR (int j = top + warp * AT_ONCE; j < end; j += WARPS * AT_ONCE)
            multiply_columns(a, s, j, end, v, &sums, p);
        ROLLED_FOR (int j = (WARPS - 1 - warp) * AT_ONCE; j < FURTHER_GROUPS * AT_ONCE; j += WARPS * AT_ONCE)
            if (j % REDUCING_PANEL < done)
                project_on_columns(from(a, 0, n + j), s, done - j % REDUCING_PANEL, p + n + j);
        partial[thread_index()] = sums;
        barrier();
        const int i = band + thread_index();
        if (i >= top && i < end) {
            scalar sum = p[i];
            UNROLLED_FOR (int w = 0; w < WARPS; w++)
                sum = added(sum, ((scalar *)partial)[w * BAND + thread_index()]);
            p[i] = sum;
        }
        barrier();
    }
}
