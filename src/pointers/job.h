/* The address of each matrix of a batch, on any back end. */
#pragma once
#include "kernel/operand.h"

typedef struct {
    batch_shape batch;
    operand a, pointers;
} pointers_job;

INLINE void store_pointer(const pointers_job *job, i64 index) {
    ((char **)job->pointers.data)[index] = matrix_at(&job->batch, &job->a, index);
}
