/* The shape of a tile, and its shared memory, which the host sizes launches by.

   A block has a tile of TILE_WARPS × patch rows, and as many columns as BLOCK_WIDTH says. The factors of a
   product pass through shared memory in chunks of CHUNK_DEPTH columns, `stages` of them at a time. */
#pragma once
#include "kernel/base.h"

enum { TILE_WARPS = 4 };

#define BLOCK_WIDTH(size) ((size) == 16 ? 16 : 32)
#define CHUNK_DEPTH(size) (128 / (size))

/* Padding spreads the eight rows of four columns that a warp reads at once over all banks. */
INLINE int chunk_row_step(int size) { return CHUNK_DEPTH(size) + 4; }
INLINE int chunk_column_step(int rows, int size) { return rows + 32 / size; }
INLINE int staged_row_step(int size) { return BLOCK_WIDTH(size) + 4; }

INLINE int factor_bytes(int rows, int size) {
    return MAX(rows * chunk_row_step(size), CHUNK_DEPTH(size) * chunk_column_step(rows, size)) * size;
}

/* For squares.h. */
INLINE int row_solving_bytes(int threads, int size) { return threads * (BLOCK_WIDTH(size) + 2) * size; }

/* A packed triangle with its divisors comes first. A staged tile takes the chunks' place, unless it is kept.
 */
typedef struct {
    int divisors_at, chunks_at, chunk_bytes, staged_at, bytes;
} tile_memory;

INLINE tile_memory tile_memory_of(int patch, int stages, bool keeps_tile, int size) {
    const int rows = TILE_WARPS * patch, width = BLOCK_WIDTH(size);
    tile_memory m;
    m.divisors_at = width * (width + 1) / 2 * size;
    m.chunks_at = m.divisors_at + 2 * width * size;
    m.chunk_bytes = factor_bytes(rows, size) + factor_bytes(width, size);
    m.staged_at = m.chunks_at + (keeps_tile ? stages * m.chunk_bytes : 0);
    m.bytes = MAX(m.chunks_at + stages * m.chunk_bytes, m.staged_at + rows * staged_row_step(size) * size);
    return m;
}
