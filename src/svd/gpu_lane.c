/* GPU kernel: a thread holds a matrix in registers. */
#include "svd/lane.h"

INLINE void run(const svd_job *job, i64 block) {
    scalar a[ROWS * ORDER], long_side[ROWS * COLUMNS], short_side[ORDER * ORDER], tau[2][ORDER];
    scalar b[ROWS * CHUNK], x[ROWS * CHUNK], c[ORDER];
    real d[ORDER], e[ORDER];
    const holding h = {make_view(a, ORDER, 1),
                       {make_view(long_side, COLUMNS, 1), make_view(short_side, ORDER, 1)},
                       d,
                       e,
                       {tau[0], tau[1]},
                       make_view(b, CHUNK, 1),
                       make_view(x, CHUNK, 1),
                       c};
    const svd_form form = {
        TASK,     ROWS,    ORDER, COLUMNS, WIDE, CHUNK, A_LAYOUT, VALUES_LAYOUT, {LONG_LAYOUT, SHORT_LAYOUT},
        B_LAYOUT, X_LAYOUT};
    run_lanes(job, form, group_in_part(job, block, THREADS), &h, 1);
}

ENTRY(run, svd_job)
