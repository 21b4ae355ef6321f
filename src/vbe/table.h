/* Entries of the integer vectors and tables that VBE metadata is made from. */
#pragma once
#include "kernel/operand.h"
#include "kernel/words.h" /* sums that bad input could overflow are unsigned, and wrap */

enum { LARGEST_INT32 = 0x7fffffff };

INLINE char *entry_at(const operand *table, int row, int column) {
    return table->data + row * table->row_step + column * table->column_step;
}

INLINE int *int32_at(const operand *table, int row, int column) {
    return (int *)entry_at(table, row, column);
}
INLINE i64 *int64_at(const operand *table, int row, int column) {
    return (i64 *)entry_at(table, row, column);
}

/* `info` may have no data. */
INLINE void set_info(const operand *info, int value) {
    if (info->data) *int32_at(info, 0, 0) = value;
}
