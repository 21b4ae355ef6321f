/* The small results of one matrix, where a single thread writes them. */
#pragma once
#include "kernel/view.h"
#include "lu/determinant.h"

INLINE void store_determinant(const lu_job *job, int task, i64 index, product p, bool invalid) {
    const determinant d = determinant_of(p, task, invalid);
    *(scalar *)matrix_at(&job->batch, &job->result, index) = d.value;
    if (task == LOG_DETERMINANT) *(real *)matrix_at(&job->batch, &job->logarithm, index) = d.logarithm;
}

/* Pivots as a strided vector. */
typedef struct {
    int *data;
    i64 step;
} pivot_list;

INLINE pivot_list make_pivot_list(int *data, i64 step) {
    const pivot_list result = {data, step};
    return result;
}

INLINE pivot_list pivots_of(const lu_job *job, i64 index) {
    return make_pivot_list((int *)matrix_at(&job->batch, &job->pivots, index), job->pivots.row_step / 4);
}

INLINE int *pivot_at(pivot_list pivots, int k) { return pivots.data + k * pivots.step; }

INLINE product diagonal_product(view lu, pivot_list pivots, int n) {
    product p = product_of(scalar_of(1));
    ROLLED_FOR (int k = 0; k < n; k++) p = times_pivot(p, *at(lu, k, k), *pivot_at(pivots, k) != k);
    return p;
}
