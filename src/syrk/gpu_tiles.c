/* GPU kernel: a team of warps has a tile of a result, and each warp holds a patch of it in registers. A
   passes through shared memory on its way in, and so does each patch on its way out. */
#include "kernel/warp_product.h"
#include "syrk/entry.h"
#include "syrk/tiling.h"

enum {
    TILE = PATCH * PATCHES,
    FRAGMENTS = CEIL_DIV(PATCH, FRAGMENT),
    TEAM = THREADS / TEAMS,
    UNIT = FETCH_BYTES / ELEMENT_BYTES /* elements in one fetch */
};

/* Warps read whole fragments of rows, and a panel has room for that only if patches start at fragments. */
typedef char patches_fit[(PATCHES == 1 && !GRIDDED) || PATCH % FRAGMENT == 0 ? 1 : -1];

INLINE tiling_memory memory_plan(void) {
    const tiling t = {PATCH, PATCHES, GRIDDED, STREAMED};
    return tiling_memory_of(t, DEPTH, A_LAYOUT, ELEMENT_BYTES);
}

/* What this thread's team and warp have. Positions count entries, and the patch's is within the tile. */
typedef struct {
    i64 matrix;
    int n; /* 0 for a team past the batch's end */
    position tile, patch;
    char *memory;
} share;

INLINE position times(position p, int factor) {
    const position result = {p.row * factor, p.column * factor};
    return result;
}

INLINE position patch_of(int warp) {
    if (!GRIDDED) return triangle_position(warp, PATCHES);
    const position p = {warp / PATCHES, warp % PATCHES};
    return p;
}

INLINE int depth_of(const syrk_job *job, share s) {
    return SPANNED && s.matrix % job->spans == job->spans - 1 ? job->last_k : job->k;
}

INLINE share share_of(const syrk_job *job, i64 block) {
    const int n = PATCHES == 1 && !GRIDDED ? PATCH : job->n, side = GRIDDED ? CEIL_DIV(n, TILE) : 1;
    const int team = thread_index() / TEAM;
    const i64 item = block * TEAMS + team, matrix = (SPANNED ? job->first : 0) + item / triangle_count(side);
    const share s = {MIN(matrix, job->batch.count - 1), TEAMS > 1 && matrix >= job->batch.count ? 0 : n,
                     times(triangle_position(item % triangle_count(side), side), TILE),
                     times(patch_of(thread_index() % TEAM / WARP), PATCH),
                     shared_memory() + team * memory_plan().team_bytes};
    return s;
}

/* Threads cross lines of `length` a span at a time. Each keeps its place in the line and takes every
   `stride`th line, so that its addresses only advance by constants. */
typedef struct {
    int place, line, stride;
    bool takes_part;
} sweep;

INLINE sweep sweep_of(int threads, int length, int span) {
    const int own = thread_index() % threads, width = MIN(threads, length - span * threads);
    const sweep w = {span * threads + own % width, own / width, threads / width,
                     own < threads / width * width};
    return w;
}

/* Starts to fetch A[top : top + TILE, first : first + depth]. */
INLINE void fetch_panel(const syrk_job *job, share s, char *panel, int top, int first, int depth) {
    enum {
        DOWN = A_LAYOUT & COLUMN_MAJOR,
        LINES = DOWN ? DEPTH : TILE,
        UNITS = (DOWN ? TILE : DEPTH) / UNIT
    };
    const int lines = DOWN ? depth : s.n - top, length = DOWN ? s.n - top : depth;
    const i64 line_step = DOWN ? job->a.column_step : job->a.row_step;
    const i64 unit_step = UNIT > 1 ? FETCH_BYTES : DOWN ? job->a.row_step : job->a.column_step;
    const int line_bytes = memory_plan().line_bytes;
    const char *corner = element_at(&job->batch, &job->a, s.matrix, top, first);
    UNROLLED_FOR (int span = 0; span < CEIL_DIV(UNITS, TEAM); span++) {
        const sweep w = sweep_of(TEAM, UNITS, span);
        const int remaining = w.takes_part && w.place * UNIT < length ? MIN(lines, LINES) - w.line : 0;
        const char *source = corner + w.line * line_step + w.place * unit_step;
        char *target = panel + (w.line * line_bytes + w.place * FETCH_BYTES);
        FOR_BY_4 (int line = 0; line < LINES; line += w.stride, source += w.stride * line_step)
            if (line < remaining) fetch_unit(target + line * line_bytes, source, FETCH_BYTES);
    }
}

/* A tile on the diagonal needs only one panel. */
INLINE int right_panel_at(share s) { return s.tile.row == s.tile.column ? 0 : memory_plan().panel_bytes; }

INLINE void fetch_chunk(const syrk_job *job, share s, char *chunk, int first, int depth) {
    fetch_panel(job, s, chunk, s.tile.row, first, depth);
    if (right_panel_at(s)) fetch_panel(job, s, chunk + right_panel_at(s), s.tile.column, first, depth);
}

INLINE view panel_from(char *panel, int row) {
    const view lines = make_view((scalar *)panel, memory_plan().line_bytes / ELEMENT_BYTES, 1);
    return from(A_LAYOUT & COLUMN_MAJOR ? transposed(lines) : lines, row, 0);
}

/* Where the warp's patch starts in the result. */
INLINE int top_of(share s) { return s.tile.row + s.patch.row; }
INLINE int left_of(share s) { return s.tile.column + s.patch.column; }
INLINE bool has_patch(share s) { return top_of(s) < s.n && left_of(s) <= top_of(s); }

INLINE void add_chunk(fragment *sums, share s, char *chunk, int depth) {
    const product_form whole = {FRAGMENTS, FRAGMENTS, false, HERMITIAN};
    const product_form lower = {FRAGMENTS, FRAGMENTS, true, HERMITIAN};
    const view a = panel_from(chunk, s.patch.row);
    if (top_of(s) == left_of(s))
        add_warp_product(sums, lower, a, a, depth);
    else
        add_warp_product(sums, whole, a, panel_from(chunk + right_panel_at(s), s.patch.column), depth);
}

INLINE void add_products(const syrk_job *job, share s, fragment *sums) {
    const int k = STREAMED ? depth_of(job, s) : DEPTH;
    const int longest = SPANNED ? job->k : k; /* which all of a block's teams wait out */
    int arriving = 0;
    if (k > 0) fetch_chunk(job, s, s.memory, 0, MIN(k, DEPTH));
    ROLLED_FOR (int first = 0; first < longest; first += DEPTH) {
        char *arrived = s.memory + arriving;
        const int next = first + DEPTH;
        await_fetches();
        arriving ^= memory_plan().chunk_bytes;
        if (next < k) fetch_chunk(job, s, s.memory + arriving, next, MIN(k - next, DEPTH));
        if (has_patch(s)) add_chunk(sums, s, arrived, MIN(k - first, DEPTH));
    }
}

/* Puts the patch's part of the lower triangle in `staged`. */
INLINE void finish(const syrk_job *job, share s, const fragment *sums, view staged) {
    const weights w = weights_of(job, compiled_form());
    const int rows = MIN(s.n - top_of(s), PATCH), above = top_of(s) - left_of(s);
    const view c = READS_C ? from(view_of(&job->batch, &job->c, s.matrix), top_of(s), left_of(s)) : staged;
    UNROLLED_FOR (int f = 0; f < FRAGMENTS * FRAGMENTS; f++)
        UNROLLED_FOR (int e = 0; e < OWN_ENTRIES; e++) {
            const int i = f / FRAGMENTS * FRAGMENT + own_row(), j = f % FRAGMENTS * FRAGMENT + own_column(e);
            if (f % FRAGMENTS > f / FRAGMENTS && above == 0) continue;
            const bool wanted = i < rows && j <= i + above;
            const scalar given = READS_C && wanted ? *at(c, i, j) : scalar_of(0);
            const scalar z = finished(w, compiled_form(), own_entry(sums + f, e), &given, j == i + above);
            if (PATCH % FRAGMENT == 0 || wanted) *at(staged, i, j) = z;
        }
}

typedef enum { BELOW_DIAGONAL, ON_DIAGONAL, ABOVE_DIAGONAL } patch_place;

/* Above the diagonal, it is the staged patch's mirror image that is written. */
INLINE void write_patch(const syrk_job *job, share s, view staged, patch_place where) {
    enum { DOWN = RESULT_LAYOUT & COLUMN_MAJOR };
    const int top = where == ABOVE_DIAGONAL ? left_of(s) : top_of(s);
    const int left = where == ABOVE_DIAGONAL ? top_of(s) : left_of(s);
    const i64 line_step = DOWN ? job->result.column_step : job->result.row_step;
    const i64 step = RESULT_LAYOUT & PACKED ? ELEMENT_BYTES
                     : DOWN                 ? job->result.row_step
                                            : job->result.column_step;
    const int lines = MIN(s.n - (DOWN ? left : top), PATCH), length = MIN(s.n - (DOWN ? top : left), PATCH);
    char *corner = element_at(&job->batch, &job->result, s.matrix, top, left);
    UNROLLED_FOR (int span = 0; span < CEIL_DIV(PATCH, WARP); span++) {
        const sweep w = sweep_of(WARP, PATCH, span);
        const int remaining = w.takes_part && w.place < length ? lines - w.line : 0;
        char *target = corner + w.line * line_step + w.place * step;
        UNROLLED_FOR (int line = 0; line < PATCH; line += w.stride, target += w.stride * line_step) {
            const int i = DOWN ? w.place : w.line + line, j = DOWN ? w.line + line : w.place;
            const bool upper = where == ON_DIAGONAL ? j > i : where == ABOVE_DIAGONAL;
            const bool wanted = line < remaining && (MIRRORS || !upper);
            const int place = upper ? j * (int)staged.row_step + i : i * (int)staged.row_step + j;
            const scalar z = wanted ? staged.data[place] : scalar_of(0);
            if (wanted) *(scalar *)target = upper ? mirrored(z, compiled_form()) : z;
        }
    }
}

INLINE void run(const syrk_job *job, i64 block) {
    const share s = share_of(job, block);
    const tiling_memory m = memory_plan();
    const view staged =
        make_view((scalar *)(s.memory + thread_index() % TEAM / WARP * m.patch_bytes), m.patch_step, 1);
    fragment sums[FRAGMENTS * FRAGMENTS] = {0};
    add_products(job, s, sums);
    barrier();
    if (has_patch(s)) finish(job, s, sums, staged);
    barrier();
    if (!has_patch(s)) return;
    if (top_of(s) == left_of(s)) {
        write_patch(job, s, staged, ON_DIAGONAL);
    } else {
        write_patch(job, s, staged, BELOW_DIAGONAL);
        if (MIRRORS) write_patch(job, s, staged, ABOVE_DIAGONAL);
    }
}

ENTRY(run, syrk_job)
