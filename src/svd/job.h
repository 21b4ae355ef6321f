/* One call of the SVD family, as every regime receives it. Kernels see A = U S Wᵀ, where Wᵀ is Vh. A wide
   matrix comes transposed, which only exchanges U and W. So `rows` is at least `n`, and the two factors are
   known as the long side and the short one. */
#pragma once
#include "kernel/operand.h"

enum { VALUES_ALONE, DECOMPOSE, PSEUDO_INVERT, LEAST_SQUARES };
enum { LONG_SIDE, SHORT_SIDE };
enum { WIDEST_CHUNK = 256 }; /* of right-hand sides */

enum { PROJECT, MULTIPLY_OUT, SUM_RESIDUALS };

/* The part of a job that GPU kernels are compiled for. */
typedef struct {
    int task, rows, n;
    int long_columns; /* n, or `rows` for a full decomposition */
    bool wide;
    int chunk; /* how many right-hand sides are held at a time */
    int a_layout, values_layout, side_layouts[2], b_layout, x_layout;
} svd_form;

/* Past the lanes' sizes a GPU takes several kernels, which pass part of the batch on through scratch. */
typedef struct {
    i64 first, count;
    char *compressed[2]; /* A and B, as gpu_compress.c leaves them */
    char *ups;           /* what undoes its scaling: of A, and of each column of B */
    char *reflectors;    /* for each matrix, as in memory.h */
    char *diagonals;     /* as in divide/job.h */
    int side;            /* whose reflectors are being applied */
    int blocks;          /* that share a matrix, in the kernels that let them */
    /* Blocks that share a least-squares problem need a launch for each phase of each chunk. */
    int phase;
    i64 chunk_start;
} svd_relay;

/* `x` is the solutions, or a pseudo-inverse that is turned to have `a`'s shape. `residuals` is one row. What
   a task does not use has no data, and `values`, `rank` and `info` may have none. */
typedef struct {
    svd_form form;
    batch_shape batch;
    operand a, values, sides[2], b, x, residuals, rank, info;
    i64 right_hand_sides;
    i64 all_right_hand_sides; /* of the call, of which this job may have a span */
    double rcond;
    svd_relay part;
} svd_job;

INLINE group group_in_part(const svd_job *job, i64 block, int size) {
    const group g = {&job->batch, job->part.first + block * size,
                     (int)MIN(job->part.count - block * size, size)};
    return g;
}

INLINE bool has_vectors(svd_form form) { return form.task != VALUES_ALONE; }
INLINE int side_rows(svd_form form, int side) { return side == LONG_SIDE ? form.rows : form.n; }
INLINE int side_columns(svd_form form, int side) { return side == LONG_SIDE ? form.long_columns : form.n; }
INLINE int side_of_u(svd_form form) { return form.wide ? SHORT_SIDE : LONG_SIDE; }
INLINE int side_of_w(svd_form form) { return form.wide ? LONG_SIDE : SHORT_SIDE; }

/* Whether a pseudo-inverse is left to the blocked step that multiplies. */
INLINE bool multiplies_in_tiles(svd_form form) { return form.task == PSEUDO_INVERT && form.n > 32; }
