/* One call of the LU family, as every regime receives it. */
#pragma once
#include "kernel/operand.h"
#include "triangular/substitution.h"

/* SUBSTITUTE is given triangular factors; the others start by factoring. */
enum { FACTOR, SOLVE, INVERT, DETERMINANT, LOG_DETERMINANT, SUBSTITUTE };

/* The part of a job that GPU kernels are compiled for. */
typedef struct {
    int task, rows, columns;
    substitution steps;
    int chunk;         /* how many right-hand sides are held at a time */
    bool many_columns; /* a team gives each of its threads right-hand sides of its own */
    int a_layout, pivots_layout, b_layout, result_layout;
} lu_form;

/* `result` is the factors, the solution, the inverse, the determinant or its sign. `info` may
   have no data. */
typedef struct {
    lu_form form;
    batch_shape batch;
    operand a, pivots, b, result, logarithm, info;
    i64 right_hand_sides;
    int pivot_base; /* of those in `pivots`; kernels count from 0 */
} lu_job;

INLINE int step_count(lu_form form) { return MIN(form.rows, form.columns); }
INLINE bool has_right_hand_sides(lu_form form) { return form.task == SOLVE || form.task == SUBSTITUTE; }
INLINE bool is_determinant(lu_form form) { return form.task == DETERMINANT || form.task == LOG_DETERMINANT; }
INLINE bool is_given_pivots(lu_form form) { return form.task == SUBSTITUTE && form.steps.swaps != NO_SWAPS; }

/* A NaN or an Inf in a square matrix always reaches a pivot, as nothing skips a product with zero. So does an
   overflow. Only other matrices have to be searched. */
INLINE bool pivots_show_non_finite(lu_form form) {
    return form.task != SUBSTITUTE && form.rows == form.columns;
}

INLINE bool is_idle(const lu_job *job) {
    return has_right_hand_sides(job->form) && job->right_hand_sides == 0 && !job->info.data;
}

/* Whether `info` voids the results. Factors and determinants of a singular matrix are valid. */
INLINE bool needs_regular_matrix(lu_form form) { return has_right_hand_sides(form) || form.task == INVERT; }

#ifdef MANY_COLUMNS
INLINE lu_form compiled_form(void) {
    const lu_form form = {TASK,     ROWS,         COLUMNS,  make_substitution(LOWER, UPPER, SWAPS, CONJUGATE),
                          CHUNK,    MANY_COLUMNS, A_LAYOUT, PIVOTS_LAYOUT,
                          B_LAYOUT, RESULT_LAYOUT};
    return form;
}
#endif
