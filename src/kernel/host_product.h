/* C -= A B for one real matrix on the CPU, from tiles of registers. Nothing is packed, so thin products cost
   little more than their arithmetic, and a matrix has to stay in the cache. */
#pragma once
#include "device/openblas.h"
#include "kernel/host_blocking.h"
#include "kernel/simd.h"
#include "kernel/view.h"

void ROUTINE(gemm)(const char *transa, const char *transb, const int *m, const int *n, const int *k,
                   const scalar *alpha, const scalar *a, const int *lda, const scalar *b, const int *ldb,
                   const scalar *beta, scalar *c, const int *ldc);

/* Small tiles use too little of what they load from the outer caches, so OpenBLAS's packing pays. */
INLINE bool is_worth_packing(int rows, int columns, int depth) {
    enum { LEAST_SIDE = 64 };
    return VECTOR_REGISTERS < 32 && MIN(MIN(rows, columns), depth) >= LEAST_SIDE;
}

/* Whether blocked steps on this product are faster than LAPACK's. They are not if OpenBLAS has been given
   threads, nor in the baseline build, whose vectors have no fused product. */
INLINE bool prefers_tiles(int rows, int columns) {
    return !IS_COMPLEX && VECTOR_BYTES > 16 && has_size_for_tiles(rows, columns) && !is_openblas_threaded();
}

/* A tile that needs every register has one of its sums spilled. One column needs more vectors to keep busy.
 */
enum {
    COLUMN_VECTORS = 4,
    TILE_VECTORS = VECTOR_REGISTERS / 8,
    TILE_COLUMNS = VECTOR_REGISTERS == 32 ? 4 : 6,
    TILE_DEPTH = 96
};

/* The last of the vectors has `count` numbers. Summing apart from C rounds less where C is the larger. */
INLINE void subtract_tile(view c, view a, view b, int vectors, int count, int columns, int depth) {
    vector sums[TILE_COLUMNS][COLUMN_VECTORS], column[COLUMN_VECTORS];
    int counts[COLUMN_VECTORS];
    UNROLLED_FOR (int v = 0; v < vectors; v++) counts[v] = v == vectors - 1 ? count : LANES;
    UNROLLED_FOR (int j = 0; j < columns; j++)
        UNROLLED_FOR (int v = 0; v < vectors; v++) sums[j][v] = (vector){0};
    for (int k = 0; k < depth; k++) {
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            column[v] = load_first((number *)at(a, 0, k) + v * LANES, counts[v]);
        UNROLLED_FOR (int j = 0; j < columns; j++) {
            const vector factor = {EACH_LANE(SAME, real_part(*at(b, k, j)))};
            UNROLLED_FOR (int v = 0; v < vectors; v++)
                sums[j][v] = fused(column[v], factor, sums[j][v], false);
        }
    }
    UNROLLED_FOR (int j = 0; j < columns; j++)
        UNROLLED_FOR (int v = 0; v < vectors; v++) {
            number *own = (number *)at(c, 0, j) + v * LANES;
            store_first(own, load_first(own, counts[v]) - sums[j][v], counts[v]);
        }
}

INLINE void subtract_strip(view c, view a, view b, int vectors, int count, int columns, int depth) {
    int j = 0;
    for (; j + TILE_COLUMNS <= columns; j += TILE_COLUMNS)
        subtract_tile(from(c, 0, j), a, from(b, 0, j), vectors, count, TILE_COLUMNS, depth);
    if (TILE_COLUMNS > 4 && j + 4 <= columns) {
        subtract_tile(from(c, 0, j), a, from(b, 0, j), vectors, count, 4, depth);
        j += 4;
    }
    if (j + 2 <= columns) {
        subtract_tile(from(c, 0, j), a, from(b, 0, j), vectors, count, 2, depth);
        j += 2;
    }
    if (j < columns) subtract_tile(from(c, 0, j), a, from(b, 0, j), vectors, count, 1, depth);
}

/* Each strip of A stays in the first cache while it crosses B. */
INLINE void subtract_strips(view c, view a, view b, int most_vectors, int rows, int columns, int depth) {
    int i = 0;
    UNROLLED_FOR (int vectors = most_vectors; vectors > 0; vectors--)
        for (; i + vectors * LANES <= rows; i += vectors * LANES)
            subtract_strip(from(c, i, 0), from(a, i, 0), b, vectors, LANES, columns, depth);
    if (i < rows) subtract_strip(from(c, i, 0), from(a, i, 0), b, 1, (rows - i) % LANES, columns, depth);
}

/* The columns of C and A are runs of memory, and B has any steps. */
static void subtract_by_tiles(view c, view a, view b, int rows, int columns, int depth) {
    if (is_worth_packing(rows, columns, depth) &&
        MIN(MIN(c.column_step, a.column_step), MIN(b.row_step, b.column_step)) == 1) {
        const int steps[] = {(int)a.column_step, (int)MAX(b.row_step, b.column_step), (int)c.column_step};
        const scalar factors[] = {scalar_of(-1), scalar_of(1)};
        ROUTINE(gemm)("N", b.row_step == 1 ? "N" : "T", &rows, &columns, &depth, factors, a.data, steps,
                      b.data, steps + 1, factors + 1, c.data, steps + 2);
        return;
    }
    c.row_step = a.row_step = 1;
    for (int k = 0; k < depth; k += TILE_DEPTH)
        subtract_strips(c, from(a, 0, k), from(b, k, 0), TILE_VECTORS, rows, columns,
                        MIN(TILE_DEPTH, depth - k));
}

/* x -= A b, without the cost of a call. */
INLINE void subtract_columns(scalar *x, view a, view b, int rows, int depth) {
    subtract_strips(make_view(x, 1, 0), make_view(a.data, 1, a.column_step), b, COLUMN_VECTORS, rows, 1,
                    depth);
}

INLINE void scale_run(scalar *x, int length, number by) {
    for (int i = 0; i < length; i += LANES) {
        const int count = MIN(LANES, length - i);
        store_first((number *)(x + i), load_first((number *)(x + i), count) * by, count);
    }
}

/* Fills the last vector of each column, for which there must be room. Gives the new count of rows. */
INLINE int pad_with_zeros(view a, int rows, int columns) {
    const int whole = rows - rows % LANES;
    for (int j = 0; whole < rows && j < columns; j++) {
        number *last = (number *)at(a, whole, j);
        store_first(last, load_first(last, rows % LANES), LANES);
    }
    return ROUND_UP(rows, LANES);
}
