/* The loads and stores of the lane regime, for whichever kind of lanes a kernel has. */
#pragma once
#if defined(FIXED_SIZES)
#include "kernel/packed_lanes.h"
#elif defined(SIMD_LANES)
#include "kernel/simd_lanes.h"
#else
#include "kernel/thread_lanes.h"
#endif

INLINE void load_matrices(group g, const operand *array, int layout, view to, int rows, int columns) {
    load_columns(g, array, layout, to, rows, columns, 0, columns);
}

INLINE void store_matrices(group g, const operand *array, int layout, view source, int rows, int columns) {
    store_columns(g, array, layout, source, rows, columns, 0, columns);
}
