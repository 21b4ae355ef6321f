/* One matrix of scalars, by row and column steps, so that transposing or reversing it moves nothing. */
#pragma once
#include "kernel/operand.h"
#include "kernel/scalar.h"

typedef struct {
    scalar *data;
    i64 row_step, column_step;
} view;

INLINE view make_view(scalar *data, i64 row_step, i64 column_step) {
    const view result = {data, row_step, column_step};
    return result;
}

INLINE scalar *at(view a, i64 row, i64 column) { return a.data + row * a.row_step + column * a.column_step; }

/* a[row:, column:] */
INLINE view from(view a, i64 row, i64 column) {
    return make_view(at(a, row, column), a.row_step, a.column_step);
}

INLINE view transposed(view a) { return make_view(a.data, a.column_step, a.row_step); }

/* Reversing both ways makes an upper triangle a lower one. */
INLINE view rows_reversed(view a, int rows) {
    return make_view(at(a, MAX(rows - 1, 0), 0), -a.row_step, a.column_step);
}
INLINE view reversed(view a, int n) { return transposed(rows_reversed(transposed(rows_reversed(a, n)), n)); }

/* A matrix of a batch where it lies. Only for scalars of one lane. */
INLINE view view_of(const batch_shape *batch, const operand *array, i64 index) {
    return make_view((scalar *)matrix_at(batch, array, index), array->row_step / ELEMENT_BYTES,
                     array->column_step / ELEMENT_BYTES);
}

INLINE void set_identity(view x, int n) {
    SIZED_FOR (int i = 0; i < n; i++)
        SIZED_FOR (int j = 0; j < n; j++) *at(x, i, j) = one_if(i == j);
}

INLINE void conjugate_all(view x, int rows, int columns) {
    if (!IS_COMPLEX) return;
    SIZED_FOR (int i = 0; i < rows; i++)
        SIZED_FOR (int j = 0; j < columns; j++) *at(x, i, j) = conjugated(*at(x, i, j));
}

/* Fills `x` with NaN in the lanes that failed. */
INLINE void spoil(view x, int rows, int columns, mask failed) {
    if (!any(failed)) return;
    SIZED_FOR (int i = 0; i < rows; i++)
        SIZED_FOR (int j = 0; j < columns; j++) *at(x, i, j) = choose(failed, scalar_nan(), *at(x, i, j));
}
