/* Stores only lower triangles from the lane regime. A held matrix has no gaps, and is in the operand's order.
 */
#pragma once
#include "kernel/lanes.h"

#ifdef SIMD_LANES
INLINE void store_lower(group g, const operand *array, int layout, view source, int n, prefetcher *ahead) {
    const places p = places_of(g, array);
    const bool down = layout & COLUMN_MAJOR;
    const i64 step = down ? array->row_step : array->column_step;
    for (int i = 0; i < n; i++) {
        const int left = down ? i : 0, length = down ? n - i : i + 1;
        const i64 offset = i * array->row_step + left * array->column_step;
        scalar *line = at(source, i, left);
        if (step == ELEMENT_BYTES)
            move_run(OUT_OF_LANES, &p, offset, line, 1, length, ahead);
        else
            for (int e = 0; e < length; e++)
                move_element(OUT_OF_LANES, &p, offset + e * step, (real *)(line + e), PARTS);
    }
}
#else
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
