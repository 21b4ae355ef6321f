/* Triangular solves of any size by a whole block, PANEL rows at a time, with X in global memory. */
#pragma once
#include "kernel/team.h"
#include "kernel/view.h"

enum { ROWS_AT_ONCE = 4 };

/* Shared memory for STRIP rows of a panel. */
typedef struct {
    scalar strip[STRIP][PANEL + 1];
    divisor by[PANEL];
} panel_memory;

INLINE view strip_view(panel_memory *memory) { return make_view(memory->strip[0], PANEL + 1, 1); }

INLINE void stage_strip(panel_memory *memory, view t, int rows, int width) {
    barrier();
    for (int e = thread_index(); e < rows * PANEL; e += THREADS)
        if (e % PANEL < width)
            fetch_unit((char *)&memory->strip[e / PANEL][e % PANEL], (char *)at(t, e / PANEL, e % PANEL),
                       ELEMENT_BYTES);
    await_fetches();
}

/* X[:width] = T⁻¹ X[:width], for the triangle at the top of the strip. A thread takes a column. */
INLINE void solve_top(panel_memory *memory, bool unit, view x, int width, i64 columns) {
    if (!unit) {
        const int i = thread_index();
        if (i < width) memory->by[i] = divisor_of(memory->strip[i][i]);
        barrier();
    }
    ROLLED_FOR (i64 j = thread_index(); j < columns; j += THREADS) {
        scalar known[PANEL];
        UNROLLED_FOR (int i = 0; i < PANEL; i++) known[i] = i < width ? *at(x, i, j) : scalar_of(0);
        UNROLLED_FOR (int i = 0; i < PANEL; i++) {
            if (i >= width) break;
            UNROLLED_FOR (int k = 0; k < i; k++)
                known[i] = minus_product(known[i], memory->strip[i][k], known[k]);
            if (!unit) known[i] = divided(known[i], memory->by[i]);
            *at(x, i, j) = known[i];
        }
    }
    barrier();
}

/* C[first:rows] -= strip[first:rows] · known[:PANEL]. A thread keeps a column of `known` in registers, and
   shares its rows with others if there are more threads than columns. */
INLINE void subtract_strip(const panel_memory *memory, view known, view c, int first, int rows, i64 columns) {
    const int across = (int)MIN(columns, THREADS), down = THREADS / across;
    const int start = first + thread_index() / across * ROWS_AT_ONCE;
    if (thread_index() >= across * down || start >= rows) return;
    ROLLED_FOR (i64 j = thread_index() % across; j < columns; j += across) {
        scalar u[PANEL];
        UNROLLED_FOR (int k = 0; k < PANEL; k++) u[k] = *at(known, k, j);
        ROLLED_FOR (int top = start; top < rows; top += down * ROWS_AT_ONCE) {
            scalar sum[ROWS_AT_ONCE];
            UNROLLED_FOR (int i = 0; i < ROWS_AT_ONCE; i++)
                sum[i] = top + i < rows ? *at(c, top + i, j) : scalar_of(0);
            UNROLLED_FOR (int k = 0; k < PANEL; k++)
                UNROLLED_FOR (int i = 0; i < ROWS_AT_ONCE; i++)
                    sum[i] = minus_product(sum[i], memory->strip[top + i][k], u[k]);
            UNROLLED_FOR (int i = 0; i < ROWS_AT_ONCE; i++)
                if (top + i < rows) *at(c, top + i, j) = sum[i];
        }
    }
}

/* One step of forward substitution, with the first PANEL columns of lower triangular T, which has `rows`
   rows: X₁ = T₁₁⁻¹ X₁, X₂ -= T₂₁ X₁. */
INLINE void eliminate_panel(panel_memory *memory, view t, bool unit, view x, int rows, i64 columns) {
    const int width = MIN(rows, PANEL);
    ROLLED_FOR (int top = 0; top < rows && columns > 0; top += STRIP) {
        const int height = MIN(STRIP, rows - top);
        stage_strip(memory, from(t, top, 0), height, width);
        if (top == 0) solve_top(memory, unit, x, width, columns);
        subtract_strip(memory, x, from(x, top, 0), top == 0 ? width : 0, height, columns);
    }
    barrier();
}

/* X = T⁻¹ X. `identity` says that X starts as I and T is lower, so that X stays zero above its diagonal. */
INLINE void solve_triangle(panel_memory *memory, view t, bool upper, bool unit, view x, int n, i64 columns,
                           bool identity) {
    if (upper) {
        t = reversed(t, n);
        x = rows_reversed(x, n);
    }
    ROLLED_FOR (int k = 0; k < n; k += PANEL)
        eliminate_panel(memory, from(t, k, k), unit, from(x, k, 0), n - k,
                        identity ? MIN(k + PANEL, n) : columns);
}
