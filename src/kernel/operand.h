/* Checked arrays, as kernels see them. */
#pragma once
#include "kernel/base.h"

enum { MOST_BATCH_DIMS = 8 };

/* At least one dimension, the slowest first. */
typedef struct {
    i64 count;
    int dims;
    i64 extent[MOST_BATCH_DIMS];
} batch_shape;

/* A batch of matrices; vectors and scalars are narrow ones. Steps are in bytes. */
typedef struct {
    char *data;
    i64 row_step, column_step;
    i64 batch_step[MOST_BATCH_DIMS];
} operand;

#ifndef BATCH_DIMS /* a constant on a GPU, where even an unused 64-bit division costs registers */
#define BATCH_DIMS batch->dims
#endif

INLINE char *matrix_at(const batch_shape *batch, const operand *array, i64 index) {
    i64 offset = 0;
    SIZED_FOR (int d = BATCH_DIMS - 1; d > 0; d--) {
        offset += index % batch->extent[d] * array->batch_step[d];
        index /= batch->extent[d];
    }
    return array->data + offset + index * array->batch_step[0];
}

INLINE char *element_at(const batch_shape *batch, const operand *array, i64 index, i64 row, i64 column) {
    return matrix_at(batch, array, index) + row * array->row_step + column * array->column_step;
}

/* The row step, which a scalar has no use for, of an `info` that the whole batch shares. */
enum { SUMMARY = 1 };

/* `info` may have no data. A summary hears only of failures. */
INLINE void store_info(const batch_shape *batch, const operand *info, i64 index, int value) {
    if (info->data && (value || info->row_step != SUMMARY)) *(int *)matrix_at(batch, info, index) = value;
}

/* Blocks that take turns at a batch, each with scratch of its own. */
typedef struct {
    i64 count, scratch_bytes;
    char *scratch;
} crew;

INLINE char *scratch_of(crew workers, i64 worker) { return workers.scratch + worker * workers.scratch_bytes; }

/* Consecutive matrices of a batch, which a block of threads or the lanes of a vector take together. */
typedef struct {
    const batch_shape *batch;
    i64 first;
    int count;
} group;

INLINE group group_at(const batch_shape *batch, i64 first, int size) {
    const group result = {batch, first, (int)MIN(batch->count - first, size)};
    return result;
}

/* How an operand lies in memory: a sum of these. */
enum {
    COLUMN_MAJOR = 1, /* elements are closer down a column than along a row */
    PACKED = 2,       /* no gaps within or between matrices */
    ALIGNED = 4       /* packed, from a multiple of 16 bytes */
};

#ifndef ON_GPU
INLINE void transpose_operand(operand *array) {
    const i64 row_step = array->row_step;
    array->row_step = array->column_step;
    array->column_step = row_step;
}

INLINE int layout_of(const batch_shape *batch, const operand *array, i64 rows, i64 columns, int size) {
    const i64 down = array->row_step, across = array->column_step;
    const bool by_columns = rows > 1 && columns > 1 && MAX(down, -down) < MAX(across, -across);
    const int order = by_columns ? COLUMN_MAJOR : 0;
    if (rows > 1 && down != (by_columns ? 1 : columns) * size) return order;
    if (columns > 1 && across != (by_columns ? rows : 1) * size) return order;
    if (batch->dims > 1 || (batch->count > 1 && array->batch_step[0] != rows * columns * size)) return order;
    return order | PACKED | ((size_t)array->data % 16 ? 0 : ALIGNED);
}
#endif
