/* syrk with a matrix in each lane: a GPU thread or a SIMD lane. */
#pragma once
#include "kernel/lane_triangle.h"
#include "syrk/entry.h"

/* Registers on a GPU, and scratch on a CPU, where `a` is followed by a block's rows of junk. */
typedef struct {
    view a, c, sums;
} holding;

/* Some columns of A, and how their products join the sums. */
typedef struct {
    int depth;
    bool is_first, conjugate;
} chunk;

INLINE chunk make_chunk(int first, int depth, bool conjugate) {
    const chunk result = {depth, first == 0, conjugate};
    return result;
}

/* sums[top:, left:] += A[top:] A[left:]ᵀ, for one block. */
INLINE void add_block(holding h, int n, int top, int left, chunk columns, prefetcher *ahead) {
    const view sums = from(h.sums, top, left), a = from(h.a, top, 0), b = from(h.a, left, 0);
    scalar sum[BLOCK_ROWS][BLOCK_COLUMNS];
    UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++)
        UNROLLED_FOR (int j = 0; j < BLOCK_COLUMNS; j++)
            sum[i][j] = !columns.is_first && top + i < n && left + j < n ? *at(sums, i, j) : scalar_of(0);
    SIZED_FOR (int k = 0; k < columns.depth; k++) {
        prefetch_element(ahead, sum[0][0]);
        UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++)
            UNROLLED_FOR (int j = 0; j < BLOCK_COLUMNS; j++)
                sum[i][j] = plus_term(sum[i][j], *at(a, i, k), *at(b, j, k), columns.conjugate);
    }
    UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++)
        UNROLLED_FOR (int j = 0; j < BLOCK_COLUMNS; j++)
            if (top + i < n && left + j < n) *at(sums, i, j) = sum[i][j];
}

INLINE void add_lower_blocks(holding h, int n, chunk columns, prefetcher *ahead) {
    SIZED_FOR (int top = 0; top < n; top += BLOCK_ROWS)
        SIZED_FOR (int left = 0; left < MIN(top + BLOCK_ROWS, n); left += BLOCK_COLUMNS)
            add_block(h, n, top, left, columns, ahead);
}

INLINE void finish(weights w, syrk_form form, holding h, int n) {
    SIZED_FOR (int i = 0; i < n; i++)
        SIZED_FOR (int j = 0; j <= i; j++) {
            const scalar z = finished(w, form, *at(h.sums, i, j), at(h.c, i, j), integer_of(i == j) != 0);
            if (form.mirrors) *at(h.sums, j, i) = mirrored(z, form);
            *at(h.sums, i, j) = z;
        }
}

INLINE void run_lanes(const syrk_job *job, syrk_form form, group g, holding h, int n, int k,
                      prefetcher *ahead) {
    pace(ahead, g, &job->a, (i64)n * k * ELEMENT_BYTES, &job->result, (i64)n * n * ELEMENT_BYTES);
    SIZED_FOR (int first = 0; first < MAX(k, 1); first += form.depth) {
        const int depth = MIN(form.depth, k - first);
        if (k == form.depth)
            load_matrices(g, &job->a, form.a_layout, h.a, n, k, ahead);
        else if (k > 0)
            load_columns(g, &job->a, form.a_layout, h.a, n, depth, first, depth);
        if (IS_COMPLEX && form.hermitian) /* a loop for each, with no test inside */
            add_lower_blocks(h, n, make_chunk(first, depth, true), ahead);
        else
            add_lower_blocks(h, n, make_chunk(first, depth, false), ahead);
    }
    if (form.reads_c) load_matrices(g, &job->c, form.c_layout, h.c, n, n, ahead);
    finish(weights_of(job, form), form, h, n);
    if (form.mirrors)
        store_matrices(g, &job->result, form.result_layout, h.sums, n, n, ahead);
    else
        store_lower(g, &job->result, form.result_layout, h.sums, n, ahead);
}
