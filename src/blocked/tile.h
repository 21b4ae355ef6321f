/* A block's tile of C - A Bᵀ: each warp sums a patch of its rows in registers, and then it is staged in
   shared memory, where a thread can take a row. */
#pragma once
#include "blocked/chunks.h"
#include "blocked/picked.h"
#include "kernel/warp_product.h"

enum { DOWN = PATCH / FRAGMENT, ACROSS = WIDTH / FRAGMENT };

INLINE int patch_top(void) { return thread_index() / WARP * PATCH; }

INLINE view staged_tile(void) {
    return make_view((scalar *)(shared_memory() + memory_plan().staged_at), staged_row_step(ELEMENT_BYTES),
                     1);
}

/* For factors whose `depth` is a constant, and a multiple of 4. */
INLINE void add_steps(fragment *sums, product_form form, view a, view b, int depth) {
    FOR_BY_4 (int k = 0; k < depth; k += STEP_DEPTH) add_step(sums, form, from(a, 0, k), from(b, 0, k), true);
}

INLINE void add_chunk(fragment *sums, chunk c, int rows) {
    const product_form form = {DOWN, ACROSS, false, CONJUGATE};
    if (patch_top() < rows) add_steps(sums, form, from(c.left, patch_top(), 0), c.right, DEPTH);
}

/* sums = -C, or 0 if it has no data, straight from memory: a fragment's rows and columns both fill whole
 * sectors. */
INLINE void load_negated(fragment *sums, picked c, int rows, int columns) {
    scalar *starts[DOWN];
    UNROLLED_FOR (int i = 0; i < DOWN; i++)
        starts[i] =
            moved_by(c.entries.data, row_offset(c, MIN(patch_top() + i * FRAGMENT + own_row(), rows - 1)));
    UNROLLED_FOR (int j = 0; j < ACROSS; j++)
        UNROLLED_FOR (int e = 0; e < OWN_ENTRIES; e++) {
            const int column = j * FRAGMENT + own_column(e);
            const i64 offset = column_offset(c, MIN(column, columns - 1));
            UNROLLED_FOR (int i = 0; i < DOWN; i++) {
                const scalar z =
                    column < columns && c.entries.data ? negated(*moved_by(starts[i], offset)) : scalar_of(0);
                UNROLLED_FOR (int p = 0; p < PARTS; p++) sums[i * ACROSS + j].part[p][e] = part_of(z, p);
            }
        }
}

/* Negating by subtraction gives +0 where terms cancel. */
INLINE void stage_sums(const fragment *sums, bool negate) {
    UNROLLED_FOR (int f = 0; f < DOWN * ACROSS; f++)
        UNROLLED_FOR (int e = 0; e < OWN_ENTRIES; e++) {
            const scalar z = own_entry(sums + f, e);
            *at(staged_tile(), patch_top() + f / ACROSS * FRAGMENT + own_row(),
                f % ACROSS * FRAGMENT + own_column(e)) = negate ? added(scalar_of(0), negated(z)) : z;
        }
}

/* Stages C less the product, and awaits all earlier fetches. It needs a barrier before, as start_chunks does,
   and one after. */
INLINE void stage_difference(picked c, factors f) {
    fragment sums[DOWN * ACROSS];
    start_chunks(f);
    load_negated(sums, c, f.rows, f.columns);
    ROLLED_FOR (int first = 0; first < f.depth; first += DEPTH) add_chunk(sums, next_chunk(f, first), f.rows);
    await_fetches();
    stage_sums(sums, true);
}

/* A thread keeps its place in lines of `length`. `list` may pick the lines, which are `step` bytes apart. */
INLINE void store_lines(scalar *first, const int *list, i64 step, view source, int length, int lines) {
    const int top = thread_index() / length, stride = THREADS / length;
    const scalar *own = source.data + thread_index() % length * (int)source.column_step;
    if (list) {
        FOR_BY_4 (int line = top; line < lines; line += stride)
            *moved_by(first, list[line] * step) = own[line * (int)source.row_step];
        return;
    }
    first = moved_by(first, top * step);
    FOR_BY_4 (int line = top; line < lines; line += stride, first = moved_by(first, stride * step))
        *first = own[line * (int)source.row_step];
}

INLINE void store_tile(picked to, int rows, int columns) {
    const view a = to.entries;
    const int i = thread_index() % TILE, j = thread_index() % WIDTH;
    if (lies_by_columns(a)) {
        if (i < rows)
            store_lines(moved_by(a.data, row_offset(to, i)), to.columns, a.column_step * ELEMENT_BYTES,
                        transposed(staged_tile()), TILE, columns);
    } else if (j < columns) {
        store_lines(moved_by(a.data, column_offset(to, j)), to.rows, a.row_step * ELEMENT_BYTES,
                    staged_tile(), WIDTH, rows);
    }
}
