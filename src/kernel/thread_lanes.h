/* The lane regime on a GPU: a thread holds a matrix. simd_lanes.h has the same names for the CPU. */
#pragma once
#include "kernel/stage.h"

/* Everything is in registers, so there is nothing to block for. */
enum { BLOCK_ROWS = 1, BLOCK_COLUMNS = 1 };

INLINE tile lane_tile(int rows, int columns, int element_bytes, int layout) {
    return make_tile(THREADS, rows, columns, element_bytes, layout, false);
}

/* Registers need constant indices, so a short last chunk of columns is worked on as a whole one. */
INLINE int working_width(int chunk, int present) { return (void)present, chunk; }

/* to = array[:, first : first + present]. The rest of `width`, and threads past the group's end, get
   arbitrary values, whose results are dropped. */
INLINE void load_columns(group g, const operand *array, int layout, view to, int rows, int width, i64 first,
                         int present) {
    const tile t = lane_tile(rows, width, ELEMENT_BYTES, layout);
    move_columns(INTO_TILE, shared_memory(), t, g, array, first, present);
    await_fetches();
    const view staged = tile_view(shared_memory(), t, thread_index());
    UNROLLED_FOR (int i = 0; i < rows; i++)
        UNROLLED_FOR (int j = 0; j < width; j++) *at(to, i, j) = *at(staged, i, j);
    barrier();
}

INLINE void store_columns(group g, const operand *array, int layout, view source, int rows, int width,
                          i64 first, int present) {
    const tile t = lane_tile(rows, width, ELEMENT_BYTES, layout);
    const view staged = tile_view(shared_memory(), t, thread_index());
    UNROLLED_FOR (int i = 0; i < rows; i++)
        UNROLLED_FOR (int j = 0; j < width; j++) *at(staged, i, j) = *at(source, i, j);
    barrier();
    move_columns(OUT_OF_TILE, shared_memory(), t, g, array, first, present);
    barrier();
}

INLINE void load_integers(group g, const operand *array, int layout, integer *to, int length) {
    const tile t = lane_tile(length, 1, sizeof(int), layout);
    move_tile(INTO_TILE, shared_memory(), t, g, array);
    await_fetches();
    UNROLLED_FOR (int i = 0; i < length; i++)
        to[i] = ((int *)tile_matrix(shared_memory(), t, thread_index()))[i];
    barrier();
}

INLINE void unstage(tile t, group g, const operand *array) {
    barrier();
    move_tile(OUT_OF_TILE, shared_memory(), t, g, array);
    barrier();
}

INLINE void store_integers(group g, const operand *array, int layout, const integer *source, int length) {
    const tile t = lane_tile(length, 1, sizeof(int), layout);
    UNROLLED_FOR (int i = 0; i < length; i++)
        ((int *)tile_matrix(shared_memory(), t, thread_index()))[i] = source[i];
    unstage(t, g, array);
}

INLINE void store_reals(group g, const operand *array, int layout, const real *source, int length) {
    const tile t = lane_tile(length, 1, NUMBER_BYTES, layout);
    UNROLLED_FOR (int i = 0; i < length; i++)
        ((real *)tile_matrix(shared_memory(), t, thread_index()))[i] = source[i];
    unstage(t, g, array);
}

/* One value for each matrix needs no staging. */
INLINE void store_own(group g, const operand *array, const void *value, int bytes) {
    if (thread_index() < g.count)
        copy_unit(matrix_at(g.batch, array, g.first + thread_index()), (const char *)value, bytes);
}
INLINE void store_integer(group g, const operand *array, integer value) {
    if (thread_index() < g.count) store_info(g.batch, array, g.first + thread_index(), value);
}
INLINE void store_real(group g, const operand *array, real value) {
    store_own(g, array, &value, NUMBER_BYTES);
}
INLINE void store_scalar(group g, const operand *array, scalar value) {
    store_own(g, array, &value, ELEMENT_BYTES);
}
