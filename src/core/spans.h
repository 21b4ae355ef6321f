/* When a batch alone is too little work to share out, spans of its right-hand sides become one more batch
   dimension, so that no kernel has to know. */
#pragma once
#include "kernel/operand.h"

/* What in a job depends on its right-hand sides. Arrays that it lacks are nullptr. */
typedef struct {
    batch_shape *batch;
    i64 *count;
    operand *arrays[3];
} column_parts;

/* Aims at `wanted` pieces of work, each with a multiple of `least` columns. `copy` is of the same job, and
   gets the spans, while `job` keeps the columns left over. False if splitting would not pay. */
bool split_columns(column_parts job, column_parts copy, i64 wanted, i64 least);

/* The fastest. Gives its number. A call's own batch leaves room for two. */
int add_dimension(batch_shape *batch, i64 extent);
