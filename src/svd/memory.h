/* What the GPU's larger kernels keep, which the host sizes launches and scratch by. Sizes are in elements. */
#pragma once
#include "svd/job.h"

/* A matrix being reduced is column-major. After it come these arrays of n: each side's tau, and each side's
   factors from column to reflector. The last two are then free, and one keeps the leaders of W's columns. */
enum { TAUS = 0, FACTORS = 2, LEADERS = FACTORS, REDUCING_ARRAYS = 4 };

INLINE i64 reducing_elements(i64 leading, i64 n) { return (leading + REDUCING_ARRAYS) * n; }

/* The right-hand sides that blocks of `threads` solve for at a time, in the reflectors' room. If they share
   a matrix, that holds B - U Uᴴ B as well as Uᴴ B. */
INLINE int solving_width(svd_form form, int threads, bool shared) {
    return MIN(MAX(shared ? form.n / 2 : form.rows, 1), threads);
}

/* On chip, the steps between columns and between teams are odd multiples of the lanes that read together. */
INLINE i64 odd_multiple(i64 length, int lanes) { return (CEIL_DIV(length, lanes) | 1) * lanes; }

INLINE i64 team_elements(i64 rows, i64 n, int column_lanes, int team_threads) {
    return odd_multiple(reducing_elements(odd_multiple(rows, column_lanes), n), MIN(team_threads, 16));
}
