/* What comes before and after either method, with a matrix in each lane. */
#pragma once
#include "eigh/entries.h"
#include "eigh/lane_columns.h"
#include "eigh/phase.h"
#include "kernel/lane_exchange.h"

/* Registers on a GPU, and scratch on a CPU. A's diagonal is in `d`, and the rest below that of `a`. */
typedef struct {
    view a, z;
    real *d, *e;
    scalar *tau;
} holding;

typedef struct {
    real largest, up; /* the largest part of an entry after scaling, and what undoes that */
    mask non_finite;
} measures;

INLINE measures take_scaled(const eigh_job *job, holding h, int n) {
    real largest = real_of(0), probe = real_of(0);
    SIZED_FOR (int i = 0; i < n; i++) {
        h.d[i] = real_part(*at(h.a, i, i));
        real row_largest = absolute(h.d[i]), row_probe = h.d[i] * 0; /* short chains, which a CPU overlaps */
        SIZED_FOR (int j = 0; j < i; j++) {
            row_largest = larger(row_largest, largest_part(*at(h.a, i, j)));
            row_probe = probed(row_probe, *at(h.a, i, j));
        }
        largest = larger(largest, row_largest);
        probe += row_probe;
    }
    const scaling by = scaling_for(largest);
    const measures m = {largest * by.down, by.up, saw_non_finite(probe)};
    const real down = select_real(m.non_finite, real_nan(), by.down); /* which ends any iteration at once */
    SIZED_FOR (int i = 0; i < n; i++) {
        h.d[i] *= down;
        SIZED_FOR (int j = 0; j < i; j++) *at(h.a, i, j) = as_meant(job, *at(h.a, i, j), down);
    }
    return m;
}

INLINE void sort_pairs(holding h, int n, bool vectors) {
    SIZED_FOR (int k = 0; k < n - 1; k++) {
        const integer place = select_next(h.d, k, n, false);
        if (vectors) exchange_rows(transposed(h.z), k, place, k + 1, n, n);
    }
}

/* Turns sorted pairs into results, and gives `info`. */
INLINE integer finish(holding h, int n, bool vectors, measures m, mask unconverged) {
    const mask failed = m.non_finite | unconverged;
    SIZED_FOR (int k = 0; k < n; k++) {
        h.d[k] = select_real(failed, real_nan(), (h.d[k] + 0) * m.up);
        if (vectors) fix_phase(from(h.z, 0, k), n);
    }
    if (vectors) spoil(h.z, n, n, failed);
    return select_integer(m.non_finite, integer_of(NOT_FINITE),
                          select_integer(unconverged, integer_of(NO_CONVERGENCE), integer_of(0)));
}
