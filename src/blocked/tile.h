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
    const scalar *starts[DOWN];
    UNROLLED_FOR (int i = 0; i < DOWN; i++)
        starts[i] = row_start(c, MIN(patch_top() + i * FRAGMENT + own_row(), rows - 1));
    UNROLLED_FOR (int j = 0; j < ACROSS; j++)
        UNROLLED_FOR (int e = 0; e < OWN_ENTRIES; e++) {
            const int column = j * FRAGMENT + own_column(e);
            const i64 offset = column_offset(c, MIN(column, columns - 1));
            UNROLLED_FOR (int i = 0; i < DOWN; i++) {
                const scalar z = column < columns && c.entries.data ? starts[i][offset] : scalar_of(0);
                UNROLLED_FOR (int p = 0; p < PARTS; p++) sums[i * ACROSS + j].part[p][e] = -part_of(z, p);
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

INLINE void store_tile(picked to, int rows, int columns) {
    if (lies_by_columns(to.entries)) {
        const int i = thread_index() % TILE;
        if (i >= rows) return;
        scalar *start = row_start(to, i);
        FOR_BY_4 (int j = thread_index() / TILE; j < columns; j += THREADS / TILE)
            start[column_offset(to, j)] = *at(staged_tile(), i, j);
    } else {
        const int j = thread_index() % WIDTH;
        if (j >= columns) return;
        const i64 offset = column_offset(to, j);
        FOR_BY_4 (int i = thread_index() / WIDTH; i < rows; i += THREADS / WIDTH)
            row_start(to, i)[offset] = *at(staged_tile(), i, j);
    }
}
