/* x = T⁻¹ x for one matrix on the CPU, wherever it lies. Each entry takes its products in one order whatever
   T's steps are, and none is skipped, so a NaN or an Inf beside the diagonal always reaches x. */
#pragma once
#include "kernel/host_copy.h"

#define OTHER_PART(i, unused) ((i) ^ 1)
#define BY_PART(i, value) ((i) % 2 ? (value) : -(value))

/* x - column z */
INLINE vector minus_multiple(vector x, vector column, scalar z) {
    x = fused(column, (vector){EACH_LANE(SAME, real_part(z))}, x, true);
    if (!IS_COMPLEX) return x;
    return fused(SHUFFLE(column, column, EACH_LANE(OTHER_PART, 0)),
                 (vector){EACH_LANE(BY_PART, imaginary_part(z))}, x, true);
}

INLINE vector column_top(view a) {
    if (a.row_step == 1) return load_first((number *)a.data, LANES);
    vector v = {0};
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        v[lane] = ((number *)at(a, lane / PARTS, 0))[lane % PARTS];
    return v;
}

enum { MOST_VECTORS = 4 }; /* sums that are in flight together */

/* x -= A known, for whole vectors of x. */
INLINE void subtract_known(scalar *x, view a, const scalar *known, int vectors, int depth) {
    vector sums[MOST_VECTORS], square[SQUARE];
    UNROLLED_FOR (int v = 0; v < vectors; v++) sums[v] = load_first((number *)(x + v * SQUARE), LANES);
    int k = 0;
    for (; a.column_step == 1 && k + SQUARE <= depth; k += SQUARE)
        UNROLLED_FOR (int v = 0; v < vectors; v++) {
            UNROLLED_FOR (int i = 0; i < SQUARE; i++)
                square[i] = load_first((number *)at(a, v * SQUARE + i, k), LANES);
            transpose_vectors(square, PARTS, true);
            UNROLLED_FOR (int j = 0; j < SQUARE; j++)
                sums[v] = minus_multiple(sums[v], square[j], known[k + j]);
        }
    for (; k < depth; k++)
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            sums[v] = minus_multiple(sums[v], column_top(from(a, v * SQUARE, k)), known[k]);
    UNROLLED_FOR (int v = 0; v < vectors; v++) store_first((number *)(x + v * SQUARE), sums[v], LANES);
}

/* For lower triangular T, and any size of pivot. */
INLINE void solve_by_entries(view t, bool unit, view x, int n) {
    for (int i = 0; i < n; i++) {
        scalar sum = *at(x, i, 0);
        for (int k = 0; k < i; k++) sum = minus_product(sum, *at(t, i, k), *at(x, k, 0));
        *at(x, i, 0) = unit ? sum : divided(sum, divisor_of(*at(t, i, i)));
    }
}

/* Of n entries, where the `count` lie that are solved for after `done` others. */
INLINE int start_of(bool upper, int n, int done, int count) { return upper ? n - done - count : done; }

/* The entries that make no whole vector go first. */
static void solve_vector(view t, bool upper, bool unit, scalar *x, int n) {
    enum { STRIP = MOST_VECTORS * SQUARE };
    int taken = 0, strip_end = 0; /* up to the strip's end, the first `taken` are already subtracted */
    for (int done = 0, count = n % SQUARE ? n % SQUARE : SQUARE; done < n; done += count, count = SQUARE) {
        if (done >= strip_end) taken = 0;
        if (done > 0 && done >= strip_end && done + STRIP <= n) {
            const int top = start_of(upper, n, done, STRIP), left = start_of(upper, n, 0, done);
            subtract_known(x + top, from(t, top, left), x + left, MOST_VECTORS, done);
            taken = done;
            strip_end = done + STRIP;
        }
        const int top = start_of(upper, n, done, count), left = start_of(upper, n, taken, done - taken);
        if (done > taken) subtract_known(x + top, from(t, top, left), x + left, 1, done - taken);
        const view block = from(t, top, top), part = make_view(x + top, 1, 0);
        solve_by_entries(upper ? reversed(block, count) : block, unit,
                         upper ? rows_reversed(part, count) : part, count);
    }
}
