/* Moves a group of matrices between global memory and a tile, with the whole block and coalesced. */
#pragma once
#include "kernel/scalar.h"
#include "kernel/simt.h"
#include "kernel/tile.h"
#include "kernel/view.h"

typedef enum { INTO_TILE, OUT_OF_TILE } direction;

INLINE void move_unit(direction way, char *staged, char *global, int bytes) {
    if (way == INTO_TILE)
        fetch_unit(staged, global, bytes);
    else
        copy_unit(global, staged, bytes);
}

/* The group is one run of bytes, which only gains the tile's padding. */
INLINE void move_packed(direction way, char *memory, tile t, char *global) {
    const unsigned line = t.length * t.element_bytes, matrix = t.lines * line, total = t.matrices * matrix;
    const unsigned line_padding = t.line_bytes - line,
                   matrix_padding = t.matrix_bytes - t.lines * t.line_bytes;
    const unsigned unit = (t.layout & ALIGNED) && total % 16 == 0 ? 16 : t.element_bytes;
    const unsigned pass = THREADS * unit, own = thread_index() * unit;
    FOR_BY_16 (unsigned start = 0; start < total; start += pass) {
        const unsigned byte = start + own;
        if (total % pass && byte >= total) break;
        /* Split where the quotients allow, so that the part that varies is a constant. */
        const unsigned lines = pass % line ? byte / line : start / line + own / line;
        const unsigned matrices = pass % matrix == 0   ? start / matrix + own / matrix
                                  : matrix % pass == 0 ? start / matrix
                                                       : byte / matrix;
        move_unit(way, memory + (byte + lines * line_padding + matrices * matrix_padding),
                  global + start + own, (int)unit);
    }
}

INLINE void move_strided(direction way, char *memory, tile t, group g, const operand *array, i64 first_column,
                         int columns) {
    FOR_BY_4 (unsigned e = thread_index(); e < (unsigned)(g.count * t.lines * t.length); e += THREADS) {
        const unsigned place = e % t.length, line = e / t.length % t.lines, matrix = e / (t.length * t.lines);
        const int row = (int)(t.layout & COLUMN_MAJOR ? place : line);
        const int column = (int)(t.layout & COLUMN_MAJOR ? line : place);
        if (column < columns)
            move_unit(way, memory + (matrix * t.matrix_bytes + line * t.line_bytes + place * t.element_bytes),
                      element_at(g.batch, array, g.first + matrix, row, first_column + column),
                      t.element_bytes);
    }
}

/* Moves `columns` columns, from `first_column` of the operand. A packed operand is exactly a tile wide. */
INLINE void move_columns(direction way, char *memory, tile t, group g, const operand *array, i64 first_column,
                         int columns) {
    if ((t.layout & PACKED) && (t.matrices == 1 || g.count == t.matrices))
        move_packed(way, memory, t, array->data + g.first * t.lines * t.length * t.element_bytes);
    else
        move_strided(way, memory, t, g, array, first_column, columns);
}

INLINE void move_tile(direction way, char *memory, tile t, group g, const operand *array) {
    move_columns(way, memory, t, g, array, 0, t.layout & COLUMN_MAJOR ? t.lines : t.length);
}

INLINE char *tile_matrix(char *memory, tile t, int matrix) { return memory + matrix * t.matrix_bytes; }

INLINE view tile_view(char *memory, tile t, int matrix) {
    return make_view((scalar *)tile_matrix(memory, t, matrix), tile_row_step(t) / ELEMENT_BYTES,
                     tile_column_step(t) / ELEMENT_BYTES);
}
