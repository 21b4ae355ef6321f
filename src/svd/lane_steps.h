/* What comes before and after the decomposition itself, with a matrix in each lane. */
#pragma once
#include "eigh/phase.h"
#include "svd/job.h"
#include "svd/rank.h"

/* Registers on a GPU, and scratch on a CPU. */
typedef struct {
    view a, sides[2];
    real *d, *e;
    scalar *tau[2];
    view b, x;
    scalar *c; /* Uᴴ times a column of b */
} holding;

/* A side that is known only at run time must not index the registers. */
INLINE view side_view(holding h, int side) {
    return side == LONG_SIDE ? h.sides[LONG_SIDE] : h.sides[SHORT_SIDE];
}

typedef struct {
    scaling by;
    mask non_finite;
} measures;

/* Brings the largest part of an entry near 1. */
INLINE measures scale_matrix(view a, int rows, int columns) {
    real largest = real_of(0), probe = real_of(0);
    SIZED_FOR (int i = 0; i < rows; i++) {
        real row_largest = real_of(0), row_probe = real_of(0); /* short chains, which a CPU overlaps */
        SIZED_FOR (int j = 0; j < columns; j++) {
            row_largest = larger(row_largest, largest_part(*at(a, i, j)));
            row_probe = probed(row_probe, *at(a, i, j));
        }
        largest = larger(largest, row_largest);
        probe += row_probe;
    }
    const measures m = {scaling_for(largest), saw_non_finite(probe)};
    const real down = select_real(m.non_finite, real_nan(), m.by.down); /* which ends any iteration at once */
    SIZED_FOR (int i = 0; i < rows; i++)
        SIZED_FOR (int j = 0; j < columns; j++) *at(a, i, j) = scaled(*at(a, i, j), down);
    return m;
}

/* The same for a right-hand side. Gives what undoes it. */
INLINE real scale_column(view b, int rows) {
    real largest = real_of(0);
    SIZED_FOR (int i = 0; i < rows; i++) largest = larger(largest, largest_part(*at(b, i, 0)));
    const scaling by = scaling_for(largest);
    SIZED_FOR (int i = 0; i < rows; i++) *at(b, i, 0) = scaled(*at(b, i, 0), by.down);
    return by.up;
}

INLINE integer info_of(measures m, mask unconverged) {
    return select_integer(m.non_finite, integer_of(NOT_FINITE),
                          select_integer(unconverged, integer_of(NO_CONVERGENCE), integer_of(0)));
}

/* Turns the values in `d` into results, and leaves the inverses of the scaled ones in `e`. Gives the rank. */
INLINE integer finish_values(const svd_job *job, holding h, svd_form form, measures m, mask failed) {
    integer rank = integer_of(0);
    SIZED_FOR (int k = 0; k < form.n; k++) {
        if (form.task < PSEUDO_INVERT) break;
        const mask kept = counts_in_rank(h.d[k], h.d[0], job->rcond);
        h.e[k] = inverse_if(kept, h.d[k]);
        rank = select_integer(kept, integer_of(k + 1), rank);
    }
    SIZED_FOR (int k = 0; k < form.n; k++) h.d[k] = select_real(failed, real_nan(), h.d[k] * m.by.up);
    return select_integer(failed, integer_of(-1), rank);
}

/* W's columns follow the sign rule, and U's follow those, or the rule where there are none. */
INLINE void fix_phases(holding h, svd_form form) {
    const view u = side_view(h, side_of_u(form)), w = side_view(h, side_of_w(form));
    const int u_rows = side_rows(form, side_of_u(form)), w_rows = side_rows(form, side_of_w(form));
    SIZED_FOR (int k = 0; k < form.n; k++)
        follow(from(u, 0, k), u_rows, opposite_of(fix_phase(from(w, 0, k), w_rows).entry));
    SIZED_FOR (int k = form.n; k < form.long_columns; k++)
        fix_phase(from(h.sides[LONG_SIDE], 0, k), form.rows);
}
