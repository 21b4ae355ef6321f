/* Whole matrices and lower triangles, into and out of the lane regime, for operations with so little
   arithmetic that a CPU has to go on prefetching while it transposes. */
#pragma once
#include "kernel/lanes.h"
#include "kernel/prefetch.h"

#ifdef SIMD_LANES
/* As move_run, which asks for one element ahead for every four that it moves. */
static __attribute__((noinline)) void move_paced(direction way, const places *p, i64 offset, scalar *held,
                                                 int length, prefetcher *ahead) {
    enum { SPAN = LANES / PARTS };
    prefetcher next = *ahead;
    for (; length > SPAN; length -= SPAN, offset += VECTOR_BYTES, held += SPAN) {
        move_square(way, p, offset, held, 1, LANES, LANES);
        UNROLLED_FOR (int e = 0; e < CEIL_DIV(SPAN, 4); e++) prefetch_element(&next, *held);
    }
    move_run(way, p, offset, held, 1, length);
    UNROLLED_FOR (int e = 0; e < CEIL_DIV(SPAN, 4); e++) prefetch_element(&next, *held);
    *ahead = next;
}

/* In all of these, the held matrix has no gaps and is in the operand's order. */
INLINE void move_whole(direction way, group g, const operand *array, int layout, view held, int rows,
                       int columns, prefetcher *ahead) {
    if (layout & PACKED) {
        const places p = places_of(g, array);
        move_paced(way, &p, 0, held.data, rows * columns, ahead);
    } else {
        (way == INTO_LANES ? load_columns : store_columns)(g, array, layout, held, rows, columns, 0, columns);
    }
}

INLINE void load_whole(group g, const operand *array, int layout, view to, int rows, int columns,
                       prefetcher *ahead) {
    move_whole(INTO_LANES, g, array, layout, to, rows, columns, ahead);
}

INLINE void store_whole(group g, const operand *array, int layout, view source, int n, prefetcher *ahead) {
    move_whole(OUT_OF_LANES, g, array, layout, source, n, n, ahead);
}

INLINE void store_lower(group g, const operand *array, int layout, view source, int n, prefetcher *ahead) {
    const places p = places_of(g, array);
    const bool down = layout & COLUMN_MAJOR;
    const i64 step = down ? array->row_step : array->column_step;
    for (int i = 0; i < n; i++) {
        const int left = down ? i : 0, length = down ? n - i : i + 1;
        const i64 offset = i * array->row_step + left * array->column_step;
        scalar *line = at(source, i, left);
        if (step == ELEMENT_BYTES)
            move_paced(OUT_OF_LANES, &p, offset, line, length, ahead);
        else
            for (int e = 0; e < length; e++)
                move_element(OUT_OF_LANES, &p, offset + e * step, (real *)(line + e), PARTS);
    }
}
#else
INLINE void load_whole(group g, const operand *array, int layout, view to, int rows, int columns,
                       prefetcher *ahead) {
    (void)ahead;
    load_matrices(g, array, layout, to, rows, columns);
}

INLINE void store_whole(group g, const operand *array, int layout, view source, int n, prefetcher *ahead) {
    (void)ahead;
    store_matrices(g, array, layout, source, n, n);
}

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
