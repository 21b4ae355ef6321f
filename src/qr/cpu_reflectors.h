/* Applies LAPACK's reflectors to one real column-major matrix, a block at a time. */
#pragma once
#include "kernel/host_copy.h"
#include "kernel/host_product.h"

/* Reflector k has a 1 in row k, and the rest below the diagonal of `v`, which has any steps. */
typedef struct {
    view v;
    const scalar *tau;
    int rows, count;
} reflectors;

/* Reflectors `first` on, as many as a block holds, without the rows above them. */
INLINE reflectors block_at(reflectors all, int first) {
    return (reflectors){from(all.v, first, first), all.tau + first, all.rows - first,
                        MIN(PANEL_COLUMNS, all.count - first)};
}

INLINE int last_block(reflectors all) { return (all.count - 1) / PANEL_COLUMNS * PANEL_COLUMNS; }

/* A block's product is I + Y Vᵀ. W is room for -Vᵀ C. */
typedef struct {
    view y, vt, w;
    int rows, count;
} block_reflector;

/* W = -Vᵀ C */
INLINE void project(block_reflector q, view c, int columns) {
    memset(q.w.data, 0, columns * q.w.column_step * sizeof(scalar));
    subtract_by_tiles(q.w, q.vt, c, q.count, columns, q.rows);
}

/* H(0) H(1) ... or, with `adjoint`, ... H(1) H(0), in the room that reflector_room gives. */
static block_reflector multiply_out(reflectors block, bool adjoint, scalar *room) {
    const int rows = block.rows, count = block.count;
    const i64 leading = leading_dimension(rows);
    const block_reflector q = {make_view(room, 1, leading),
                               make_view(room + leading * PANEL_COLUMNS, 1, PANEL_COLUMNS),
                               make_view(room + 2 * leading * PANEL_COLUMNS, 1, PANEL_COLUMNS), rows, count};
    copy_in(q.y, block.v, rows, count);
    for (int k = 0; k < count; k++) set_to_identity(q.y, k + 1, k, k + 1);
    copy_in(q.vt, transposed(q.y), count, rows);
    project(q, q.y, count);
    /* y[k] = -tau[k] (v[k] + the sum of y[j] v[j]ᵀ v[k], over the reflectors j on its left) */
    for (int turn = 0; turn < count; turn++) {
        const int k = adjoint ? count - 1 - turn : turn, left = adjoint ? k + 1 : 0;
        subtract_columns(at(q.y, 0, k), from(q.y, 0, left), from(q.w, left, k), rows, turn);
        scale_run(at(q.y, 0, k), rows, -real_part(block.tau[k]));
    }
    return q;
}

/* C += Y Vᵀ C, in bands of columns that stay in the cache between the two products. */
static void reflect(block_reflector q, view c, int columns) {
    for (int j = 0; j < columns; j += REFLECTED_COLUMNS) {
        const int band = MIN(REFLECTED_COLUMNS, columns - j);
        project(q, from(c, 0, j), band);
        subtract_by_tiles(from(c, 0, j), q.y, q.w, q.rows, band, q.count);
    }
}

/* C = H(0) H(1) ... C */
INLINE void reflect_by_all(reflectors all, view c, int columns, scalar *room) {
    for (int k = last_block(all); k >= 0; k -= PANEL_COLUMNS)
        reflect(multiply_out(block_at(all, k), false, room), from(c, k, 0), columns);
}
