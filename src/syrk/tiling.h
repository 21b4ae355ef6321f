/* How a GPU's warps share out a result, and the shared memory that they need. */
#pragma once
#include "syrk/job.h"

/* A warp has a square patch of a result, and a team of warps has a square tile of patches. */
typedef struct {
    int patch;     /* its side, in entries: a multiple of 8, unless it is the only one */
    int patches;   /* along a tile's side */
    bool gridded;  /* a result has several tiles; otherwise only the lower patches have warps */
    bool streamed; /* A comes in several chunks, one arriving while another is used */
} tiling;

INLINE int team_warps(tiling t) { return t.gridded ? t.patches * t.patches : (int)triangle_count(t.patches); }

/* A panel is a chunk of a tile's rows of A, in A's order. Finished patches reuse the panels' memory. */
typedef struct {
    int line_bytes, panel_bytes, chunk_bytes;
    int patch_step, patch_bytes; /* the step is in elements */
    int team_bytes;
} tiling_memory;

INLINE int odd_multiple(int least, int of) { return (CEIL_DIV(least, of) | 1) * of; }

/* Lines are padded so that eight rows of four columns, which a warp reads at once, spread over all banks. */
INLINE tiling_memory tiling_memory_of(tiling t, int depth, int a_layout, int size) {
    const int rows = ROUND_UP(t.patch * t.patches, 8);
    tiling_memory m;
    m.line_bytes = a_layout & COLUMN_MAJOR ? odd_multiple(rows * size, 32) : odd_multiple(depth, 4) * size;
    m.panel_bytes = (a_layout & COLUMN_MAJOR ? depth : rows) * m.line_bytes;
    m.chunk_bytes = (t.gridded ? 2 : 1) * m.panel_bytes;
    m.patch_step = t.patch | 1;
    m.patch_bytes = ROUND_UP(t.patch * m.patch_step * size, 16);
    m.team_bytes = MAX((t.streamed ? 2 : 1) * m.chunk_bytes, team_warps(t) * m.patch_bytes);
    return m;
}
