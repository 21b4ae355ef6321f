/* The small results of one matrix, where a single thread writes them. */
#pragma once
#include "kernel/view.h"
#include "lu/determinant.h"
#include "lu/exchange.h"

INLINE void store_determinant(const lu_job *job, int task, i64 index, product p, bool invalid) {
    const determinant d = determinant_of(p, task, invalid);
    *(scalar *)matrix_at(&job->batch, &job->result, index) = d.value;
    if (task == LOG_DETERMINANT) *(real *)matrix_at(&job->batch, &job->logarithm, index) = d.logarithm;
}

/* Pivots as a strided vector, which holds them from `base`. */
typedef struct {
    int *data;
    i64 step;
    int base;
} pivot_list;

INLINE pivot_list own_pivots(int *data) {
    const pivot_list result = {data, 1, 0};
    return result;
}

INLINE pivot_list pivots_of(const lu_job *job, i64 index) {
    const pivot_list result = {(int *)matrix_at(&job->batch, &job->pivots, index), job->pivots.row_step / 4,
                               job->pivot_base};
    return result;
}

INLINE int pivot_at(pivot_list pivots, int k) { return from_base(pivots.data[k * pivots.step], pivots.base); }
INLINE void set_pivot(pivot_list pivots, int k, int row) { pivots.data[k * pivots.step] = row + pivots.base; }

INLINE product diagonal_product(view lu, pivot_list pivots, int n) {
    product p = product_of(scalar_of(1));
    ROLLED_FOR (int k = 0; k < n; k++) p = times_pivot(p, *at(lu, k, k), pivot_at(pivots, k) != k);
    return p;
}
