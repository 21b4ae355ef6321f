/* The sizes of the CPU's blocked steps on host_product.h, which both a kernel and its scratch depend on. */
#pragma once
#include "device/cpu.h"

/* The columns of a panel, and those that a panel's reflectors are applied to at a time. */
enum { PANEL_COLUMNS = 16, REFLECTED_COLUMNS = 64 };

/* So many right-hand sides are solved for one by one, which needs no copy of the factors. */
enum { FEW_COLUMNS = 3 };

/* Past the largest size, OpenBLAS's packed products make up for its slower panels. */
INLINE bool has_size_for_tiles(i64 rows, i64 columns) {
    enum { SMALLEST = 16, LARGEST = 2048 };
    return MIN(rows, columns) >= SMALLEST && MAX(rows, columns) <= LARGEST;
}

/* Where a recursion cuts more than a panel's columns. Both halves' vectors stay aligned. */
INLINE int first_half(int columns) { return ROUND_UP(columns / 2, PANEL_COLUMNS); }

/* The elements of scratch for a block reflector. */
INLINE i64 reflector_room(i64 rows, i64 columns) {
    if (!has_size_for_tiles(rows, columns)) return 0;
    return (2 * leading_dimension(rows) + REFLECTED_COLUMNS) * PANEL_COLUMNS;
}
