/* One matrix of a picked_operand. */
#pragma once
#include "blocked/job.h"
#include "kernel/view.h"

typedef struct {
    view entries;
    const int *rows, *columns; /* either may be null */
} picked;

INLINE picked unpicked(view a) {
    const picked p = {a, 0, 0};
    return p;
}

INLINE const int *list_of(const batch_shape *batch, const operand *list, i64 index) {
    return list->data ? (const int *)matrix_at(batch, list, index) : (const int *)0;
}

INLINE picked picked_of(const batch_shape *batch, const picked_operand *array, i64 index) {
    const picked p = {view_of(batch, &array->entries, index), list_of(batch, &array->rows, index),
                      list_of(batch, &array->columns, index)};
    return p;
}

INLINE picked picked_from(picked p, i64 row, i64 column) {
    const picked result = {from(p.entries, p.rows ? 0 : row, p.columns ? 0 : column),
                           p.rows ? p.rows + row : p.rows, p.columns ? p.columns + column : p.columns};
    return result;
}

/* An entry is this many bytes from the first, in two parts. */
INLINE i64 row_offset(picked p, int row) {
    return (p.rows ? p.rows[row] : row) * (p.entries.row_step * ELEMENT_BYTES);
}

INLINE i64 column_offset(picked p, int column) {
    return (p.columns ? p.columns[column] : column) * (p.entries.column_step * ELEMENT_BYTES);
}

INLINE scalar *moved_by(scalar *entry, i64 bytes) { return (scalar *)((char *)entry + bytes); }

INLINE scalar *picked_at(picked p, int row, int column) {
    return moved_by(p.entries.data, row_offset(p, row) + column_offset(p, column));
}

INLINE scalar as_read(scalar entry, i64 row, i64 column, int regions) {
    if ((regions & FINITE) && saw_non_finite(probed(0, entry))) return scalar_of(0);
    return IS_COMPLEX && row == column && (regions & REAL_DIAGONAL) ? from_real(real_part(entry)) : entry;
}

INLINE divisor multiplier_of(scalar factor) {
    const divisor by = {1, factor};
    return by;
}

INLINE bool lies_by_columns(view a) {
    return MAX(a.row_step, -a.row_step) < MAX(a.column_step, -a.column_step);
}
