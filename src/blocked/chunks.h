/* Streams the two factors of a tile's product through shared memory. Kernels get PATCH, STAGES, and each
   factor's layout: whether it is COLUMN_MAJOR, and whether its lines are ALIGNED runs. */
#pragma once
#include "blocked/shape.h"
#include "kernel/simt.h"
#include "kernel/view.h"

enum { TILE = TILE_WARPS * PATCH, WIDTH = BLOCK_WIDTH(ELEMENT_BYTES), DEPTH = CHUNK_DEPTH(ELEMENT_BYTES) };

INLINE tile_memory memory_plan(void) { return tile_memory_of(PATCH, STAGES, KEEPS_TILE, ELEMENT_BYTES); }

/* left · rightᵀ, with at most TILE `rows` and WIDTH `columns`. Chunks have zeros beyond these sizes. */
typedef struct {
    view left, right;
    int rows, columns, depth;
    int blank; /* so many of left's last columns are not read, and stand for zeros */
} factors;

typedef struct {
    view left, right;
} chunk;

INLINE view factor_at(char *memory, int rows, int layout) {
    return layout & COLUMN_MAJOR ? make_view((scalar *)memory, 1, chunk_column_step(rows, ELEMENT_BYTES))
                                 : make_view((scalar *)memory, chunk_row_step(ELEMENT_BYTES), 1);
}

INLINE chunk chunk_at(int first) {
    char *memory = shared_memory() + memory_plan().chunks_at +
                   (unsigned)first / DEPTH % STAGES * memory_plan().chunk_bytes;
    const chunk c = {factor_at(memory, TILE, LEFT_LAYOUT),
                     factor_at(memory + factor_bytes(TILE, ELEMENT_BYTES), WIDTH, RIGHT_LAYOUT)};
    return c;
}

/* Fills `lines` rows of `length`, from a source that has `held_lines` of `held_length`. A thread keeps its
   place in the line, so that its addresses advance by constants. */
INLINE void fetch_lines(view to, int lines, int length, view source, int held_lines, int held_length,
                        bool aligned) {
    const int bytes = aligned ? 16 : ELEMENT_BYTES, unit = bytes / ELEMENT_BYTES,
              stride = THREADS / (length / unit);
    const int place = thread_index() % (length / unit) * unit, top = thread_index() / (length / unit);
    const char *next =
        (const char *)(source.data + top * source.row_step + (aligned ? place : place * source.column_step));
    const i64 step = stride * source.row_step * ELEMENT_BYTES;
    const int held = held_length - place, own_lines = held > 0 ? held_lines - top : 0;
    scalar *first = to.data + top * (int)to.row_step + place;
    if (stride > lines && top >= lines) return;
    if (held > 0 && held < unit)
        ROLLED_FOR (int line = 0; line < lines; line += stride, next += step)
            UNROLLED_FOR (int e = 0; e < unit; e++)
                fetch_or_clear((char *)(first + line * (int)to.row_step + e), next + e * ELEMENT_BYTES,
                               ELEMENT_BYTES, line < own_lines && e < held);
    else
        FOR_BY_16 (int line = 0; line < lines; line += stride, next += step)
            fetch_or_clear((char *)(first + line * (int)to.row_step), next, bytes, line < own_lines);
}

INLINE void fetch_factor(view to, int side, view source, int rows, int depth, int layout) {
    if (layout & COLUMN_MAJOR)
        fetch_lines(transposed(to), DEPTH, side, transposed(source), depth, rows, layout & ALIGNED);
    else
        fetch_lines(to, side, DEPTH, source, rows, depth, layout & ALIGNED);
}

INLINE void fetch_chunk(factors f, int first) {
    if (first < f.depth) {
        fetch_factor(chunk_at(first).left, TILE, from(f.left, 0, first), f.rows, f.depth - f.blank - first,
                     LEFT_LAYOUT);
        fetch_factor(chunk_at(first).right, WIDTH, from(f.right, 0, first), f.columns, f.depth - first,
                     RIGHT_LAYOUT);
    }
    close_fetches();
}

/* A barrier must part this from the last use of the chunks' memory, and from the factors' last change. */
INLINE void start_chunks(factors f) {
    ROLLED_FOR (int first = 0; first < (STAGES - 1) * DEPTH; first += DEPTH) fetch_chunk(f, first);
}

/* For `first` = 0, DEPTH, 2 DEPTH and so on. */
INLINE chunk next_chunk(factors f, int first) {
    await_groups(STAGES - 2);
    fetch_chunk(f, first + (STAGES - 1) * DEPTH);
    return chunk_at(first);
}
