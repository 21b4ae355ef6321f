/* A permutation from LAPACK's pivots, on any back end. */
#pragma once
#include "kernel/operand.h"
#include "lu/exchange.h"

typedef struct {
    batch_shape batch;
    operand pivots, permutation;
    int steps, rows, pivot_base;
} permutation_job;

INLINE int given_pivot(const permutation_job *job, const char *pivots, int k) {
    return from_base(*(const int *)(pivots + k * job->pivots.row_step), job->pivot_base);
}

/* Makes the exchanges one after another. */
INLINE void permute_in_turn(const permutation_job *job, i64 index) {
    const char *pivots = matrix_at(&job->batch, &job->pivots, index);
    int *order = (int *)matrix_at(&job->batch, &job->permutation, index);
    const i64 step = job->permutation.row_step / 4;
    for (int i = 0; i < job->rows; i++) order[i * step] = i;
    for (int k = 0; k < job->steps; k++) {
        const int pivot = given_pivot(job, pivots, k), upper = order[k * step];
        if (!is_row(pivot, job->rows)) {
            for (int i = 0; i < job->rows; i++) order[i * step] = -1;
            return;
        }
        order[k * step] = order[pivot * step];
        order[pivot * step] = upper;
    }
}
