/* The steps from which a GPU's blocked algorithms are made. Each is one launch, over part of a batch. */
#pragma once
#include "kernel/operand.h"

typedef struct {
    batch_shape batch;
    i64 first, count;
} batch_part;

/* Entry (i, j) is entries[rows[i], columns[j]]. A list of int32 that has no data leaves its index alone. */
typedef struct {
    operand entries, rows, columns;
} picked_operand;

/* D = C - A Bᵀ, or C - A Bᴴ. A `c` of all zeros stands for 0. With `lower`, what lies above the diagonal may
 * be skipped. */
typedef struct {
    batch_part part;
    picked_operand d, c;
    operand a, b;
    i64 rows;
    int columns, depth;
    bool lower;
} update_job;

/* X Tᵀ = B, or X Tᴴ = B, for an n×n triangle: each row of X is a solution. */
typedef struct {
    batch_part part;
    operand x, t;
    picked_operand b;
    i64 rows;
    int n;
    bool upper, unit;
    /* For a lower triangle: */
    int solved;     /* so many columns of X are known already */
    bool staircase; /* X is B, and row `first_step` + i starts with i zeros */
    int first_step;
} substitute_job;

enum { BELOW = 1, DIAGONAL = 2, ABOVE = 4, WHOLE = BELOW | DIAGONAL | ABOVE };
enum { REAL_DIAGONAL = 8, NO_ONES = 16, FINITE = 32, HERMITIAN_PART = BELOW | DIAGONAL | REAL_DIAGONAL };

INLINE int region_of(i64 row, i64 column) { return row > column ? BELOW : row == column ? DIAGONAL : ABOVE; }

/* `to` gets the `regions` of `from`, and the identity's entries elsewhere, or with NO_ONES zeros. FINITE
 * clears NaN and Inf. */
typedef struct {
    batch_part part;
    picked_operand to;
    operand from;
    i64 rows, columns;
    int regions;
    bool in_place;
} copy_job;

/* If the `regions` of `searched` have a NaN or an Inf, the first entry of `marked` becomes NaN. */
typedef struct {
    batch_part part;
    operand marked, searched;
    i64 rows, columns;
    int regions;
} mark_job;

enum { MARK_SIDE = 128 };

/* Brings the largest part of an entry near 1, or clears a matrix that has a NaN or an Inf. What undoes that,
   or NaN, goes last in the matrix's `diagonals`, which are as in divide/job.h. */
typedef struct {
    batch_part part;
    operand lines; /* `count` rows of `length`. n is the lesser */
    char *diagonals;
    int count, length;
    bool hermitian; /* only the upper triangle counts, and the real part of its diagonal */
    bool conjugate;
} scale_job;

#define COPY_SIDE(size) ((size) == 16 ? 32 : 64)
