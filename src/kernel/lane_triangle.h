/* Moves only lower triangles to and from the lane regime. */
#pragma once
#include "kernel/lanes.h"

#if defined(SIMD_LANES) && !defined(FIXED_SIZES)
INLINE void move_lower(direction way, group g, const operand *array, int layout, view held, int n,
                       prefetcher *ahead) {
    const places p = places_of(g, array);
    const bool down = layout & COLUMN_MAJOR;
    const i64 step = down ? array->row_step : array->column_step;
    const view lines = down ? transposed(held) : held;
    for (int i = 0; i < n; i++) {
        const int first = down ? i : 0, length = down ? n - i : i + 1;
        const i64 offset = i * array->row_step + first * array->column_step;
        if (step == ELEMENT_BYTES)
            move_run(way, &p, offset, at(lines, i, first), lines.column_step, length, ahead);
        else
            for (int e = 0; e < length; e++)
                move_element(way, &p, offset + e * step, (real *)at(lines, i, first + e), PARTS);
    }
}

INLINE void store_lower(group g, const operand *array, int layout, view source, int n, prefetcher *ahead) {
    move_lower(OUT_OF_LANES, g, array, layout, source, n, ahead);
}
#elif !defined(SIMD_LANES)
INLINE void store_lower(group g, const operand *array, int layout, view source, int n, prefetcher *ahead) {
    (void)ahead;
    const tile t = lane_tile(n, n, ELEMENT_BYTES, layout);
    const view own = tile_view(shared_memory(), t, thread_index());
    UNROLLED_FOR (int i = 0; i < n; i++)
        UNROLLED_FOR (int j = 0; j <= i; j++) *at(own, i, j) = *at(source, i, j);
    barrier();
    FOR_BY_4 (unsigned e = thread_index(); e < (unsigned)(g.count * n * n); e += THREADS) {
        const int matrix = (int)(e / (n * n)), line = (int)(e / n % n), place = (int)(e % n);
        const int i = layout & COLUMN_MAJOR ? place : line, j = layout & COLUMN_MAJOR ? line : place;
        char *target = layout & PACKED ? array->data + (g.first * n * n + e) * ELEMENT_BYTES
                                       : element_at(g.batch, array, g.first + matrix, i, j);
        if (j <= i) *(scalar *)target = *at(tile_view(shared_memory(), t, matrix), i, j);
    }
    barrier();
}
#endif

/* It may load the other triangle too, where rows are so short that skipping it saves nothing. */
INLINE void load_lower(group g, const operand *array, int layout, view to, int n, prefetcher *ahead) {
#if defined(SIMD_LANES) && !defined(FIXED_SIZES)
    if (n * PARTS > LANES) {
        move_lower(INTO_LANES, g, array, layout, to, n, ahead);
        return;
    }
#endif
    load_matrices(g, array, layout, to, n, n, ahead);
}

/* Stores the lower triangle with zeros above it, or NaN in the lanes that failed. It may change `source`. */
INLINE void store_triangular(group g, const operand *array, int layout, view source, int n, mask failed,
                             prefetcher *ahead) {
#if defined(SIMD_LANES) && !defined(FIXED_SIZES)
    const i64 bytes = (i64)n * n * ELEMENT_BYTES;
    if (bytes >= 4096 && (layout & PACKED) &&
        !any(failed)) { /* not transposing zeros then outweighs a pass */
        memset(array->data + g.first * bytes, 0, g.count * bytes);
        store_lower(g, array, layout, source, n, ahead);
        return;
    }
#endif
    SIZED_FOR (int i = 0; i < n; i++)
        SIZED_FOR (int j = i + 1; j < n; j++) *at(source, i, j) = scalar_of(0);
    spoil(source, n, n, failed);
    store_matrices(g, array, layout, source, n, n, ahead);
}
