/* CPU kernel: one tile of a result at a time, with its columns in the lanes. Each entry takes its products in
   the same order as in the lane regime, and so has the same bits. */
#define SIMD_LANES
#include "kernel/prefetch.h"
#include "kernel/squares.h"
#include "syrk/cpu.h"
#include "syrk/entry.h"

/* A block of sums that stays in registers: rows of one strip, by whole strips. */
enum {
    BLOCK_ROWS = MIN(VECTOR_REGISTERS == 32 && !IS_COMPLEX ? 8 : 4, LANES),
    BLOCK_STRIPS = !IS_COMPLEX ? 3 : VECTOR_REGISTERS / 16
};

/* Rows `top` to `bottom` - 1 and columns `left` to `right` - 1 of one matrix. */
typedef struct {
    char *a, *c, *result;
    int top, bottom, left, right;
} tile;

/* Some columns of A. A strip has a scalar for each, whose lanes are rows. */
typedef struct {
    const scalar *left, *right;
    i64 strip_step;
    int depth;
    bool is_first, is_last;
} chunk;

static void pack(const operand *a, char *matrix, int top, int bottom, int first, int end, scalar *panel,
                 i64 strip_step, prefetcher *ahead) {
    for (int i = top; i < bottom; i += LANES, panel += strip_step)
        for (int k = first; k < end; k += LANES) {
            prefetch_for_square(ahead);
            load_square(panel + (k - first), transposed_window(window_at(matrix, a, i, k, bottom, end)));
        }
}

/* Adds to BLOCK_ROWS rows, from `row`, of `strips` squares of sums. */
INLINE void add_block(scalar *sums, chunk x, int row, int strips, bool conjugate, prefetcher *ahead) {
    scalar sum[BLOCK_STRIPS][BLOCK_ROWS];
    UNROLLED_FOR (int s = 0; s < strips; s++)
        UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++)
            sum[s][i] = x.is_first ? scalar_of(0) : sums[s * LANES + row + i];
    prefetcher next = *ahead;
    for (int k = 0; k < x.depth; k++) {
        prefetch_element(&next, sum[0][0]);
        UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++) {
            const scalar a = spread_lane(x.left + k, row + i);
            UNROLLED_FOR (int s = 0; s < strips; s++)
                sum[s][i] = plus_term(sum[s][i], a, x.right[s * x.strip_step + k], conjugate);
        }
    }
    *ahead = next;
    UNROLLED_FOR (int s = 0; s < strips; s++)
        UNROLLED_FOR (int i = 0; i < BLOCK_ROWS; i++) sums[s * LANES + row + i] = sum[s][i];
}

INLINE void add_squares(scalar *sums, chunk x, int rows, int strips, bool conjugate, prefetcher *ahead) {
    for (int row = 0; row < rows; row += BLOCK_ROWS)
        UNROLLED_FOR (int width = 1; width <= BLOCK_STRIPS; width++)
            if (strips == width) add_block(sums, x, row, width, conjugate, ahead);
}

/* Writes the square of the result that starts at (top, left), and its mirror image. */
static void finish(const syrk_job *job, const tile *t, scalar *square, int top, int left, prefetcher *ahead) {
    const syrk_form form = job->form;
    const weights w = weights_of(job, form);
    const window target = window_at(t->result, &job->result, top, left, t->bottom, t->right);
    const integer column = lane_numbers() + (left - top);
    scalar other[LANES];
    if (form.reads_c) load_square(other, window_at(t->c, &job->c, top, left, t->bottom, t->right));
    for (int i = 0; i < target.rows; i++) square[i] = finished(w, form, square[i], other + i, column == i);
    if (form.mirrors) {
        prefetch_for_square(ahead);
        transpose_square(other, square);
        for (int j = 0; form.hermitian && j < LANES; j++) other[j] = mirrored(other[j], form);
        if (top == left)
            for (int i = 0; i < LANES; i++) square[i] = choose(column > i, other[i], square[i]);
        else
            store_square(window_at(t->result, &job->result, left, top, t->right, t->bottom), other, false);
    }
    prefetch_for_square(ahead);
    store_square(target, square, top == left && !form.mirrors);
}

/* The strip of the tile that starts at row `top`, as far as the diagonal. */
static void run_strip(const syrk_job *job, const tile *t, chunk x, scalar *sums, int top, prefetcher *ahead) {
    const int rows = MIN(t->bottom - top, LANES);
    for (int left = t->left; left < MIN(t->right, top + 1);) {
        const int remaining = CEIL_DIV(MIN(t->right, top + 1) - left, LANES);
        const int strips =
            remaining == 4 ? MIN(BLOCK_STRIPS, 2) : MIN(BLOCK_STRIPS, remaining); /* 1 is slow */
        if (IS_COMPLEX && job->form.hermitian)
            add_squares(sums, x, rows, strips, true, ahead);
        else
            add_squares(sums, x, rows, strips, false, ahead);
        for (int s = 0; s < strips; s++, left += LANES, sums += LANES, x.right += x.strip_step)
            if (x.is_last) finish(job, t, sums, top, left, ahead);
    }
}

static void run_tile(const syrk_job *job, const tile *t, scalar *held, prefetcher *ahead) {
    const tile_memory m = tile_memory_of(job, LANES);
    scalar *right = t->left == t->top ? held : held + m.right_at;
    for (int first = 0; first < MAX(job->k, 1); first += job->form.depth) {
        const int end = MIN(first + job->form.depth, job->k);
        pack(&job->a, t->a, t->top, t->bottom, first, end, held, m.strip_step, ahead);
        if (right != held) pack(&job->a, t->a, t->left, t->right, first, end, right, m.strip_step, ahead);
        chunk x = {held, right, m.strip_step, end - first, first == 0, end == job->k};
        scalar *sums = held + m.sums_at;
        for (int top = t->top; top < t->bottom; top += LANES, x.left += m.strip_step, sums += m.sums_step)
            run_strip(job, t, x, sums, top, ahead);
    }
}

void CPU_KERNEL(syrk_tiles)(const void *work, i64 first, i64 count, void *scratch) {
    const syrk_job *job = work;
    const batch_shape *batch = &job->batch;
    const int side = CEIL_DIV(job->n, job->tile);
    const bool prefetches = side == 1 && (job->form.a_layout & job->form.result_layout & PACKED);
    const i64 row_bytes = prefetches ? (i64)job->n * ELEMENT_BYTES : 0;
    prefetcher ahead = {0};
    for (i64 item = first; item < first + count; item++) {
        const i64 index = item / triangle_count(side);
        const position p = triangle_position(item % triangle_count(side), side);
        const int top = p.row * job->tile, left = p.column * job->tile;
        const tile t = {matrix_at(batch, &job->a, index),      matrix_at(batch, &job->c, index),
                        matrix_at(batch, &job->result, index), top,
                        MIN(top + job->tile, job->n),          left,
                        MIN(left + job->tile, job->n)};
        pace(&ahead, (group){batch, index, 1}, &job->a, row_bytes * job->k, &job->result, row_bytes * job->n);
        run_tile(job, &t, scratch, &ahead);
    }
}
