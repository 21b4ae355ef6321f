/* Where a block's matrices lie in shared memory. The host sizes launches by the same rule. */
#pragma once
#include "kernel/operand.h"

/* A tile keeps its operand's order: `lines` rows or columns of `length` elements for each matrix. Whatever
   lanes step over is padded to an odd number of 16-byte units if it is an even number, so that they use
   different banks. */
typedef struct {
    int matrices, lines, length, element_bytes, layout;
    int line_bytes, matrix_bytes;
} tile;

INLINE int padded(int bytes) { return bytes % 32 ? bytes : bytes + 16; }

/* `shared_rows` says that different lanes take different rows of one matrix. */
INLINE tile make_tile(int matrices, int rows, int columns, int element_bytes, int layout, bool shared_rows) {
    const int lines = layout & COLUMN_MAJOR ? columns : rows, length = layout & COLUMN_MAJOR ? rows : columns;
    const int line = shared_rows ? padded(length * element_bytes) : length * element_bytes;
    const tile result = {matrices, lines, length, element_bytes, layout, line, padded(lines * line)};
    return result;
}

INLINE int tile_bytes(tile t) { return ROUND_UP(t.matrices * t.matrix_bytes, 16); }
/* Bytes that hold any tile of a thread for each matrix of up to this shape. Padding can make a smaller
   matrix's tile as large, but no larger. */
INLINE int lane_tile_bytes(int threads, int rows, int columns, int element_bytes) {
    return tile_bytes(make_tile(threads, rows, columns, element_bytes, 0, false)) + 16 * threads;
}

INLINE int tile_row_step(tile t) { return t.layout & COLUMN_MAJOR ? t.element_bytes : t.line_bytes; }
INLINE int tile_column_step(tile t) { return t.layout & COLUMN_MAJOR ? t.line_bytes : t.element_bytes; }
