/* The loads and stores of the lane regime, for whichever kind of lanes a kernel has. */
#pragma once
#include "kernel/prefetch.h"
#if defined(FIXED_SIZES)
#include "kernel/packed_lanes.h"
#elif defined(SIMD_LANES)
#include "kernel/simd_lanes.h"
#else
#include "kernel/thread_lanes.h"
#endif

/* `ahead`, which may be NO_PREFETCH, goes on prefetching meanwhile if the move is a call. */
INLINE void transfer_matrices(bool loading, group g, const operand *array, int layout, view held, int rows,
                              int columns, prefetcher *ahead) {
#if defined(SIMD_LANES) && !defined(FIXED_SIZES)
    if (ahead) {
        prefetcher copy = *ahead; /* so that the original can stay in registers */
        (loading ? load_paced : store_paced)(g, array, held, rows, columns, 0, &copy);
        *ahead = copy;
        return;
    }
#endif
    (void)ahead;
    if (loading)
        load_columns(g, array, layout, held, rows, columns, 0, columns);
    else
        store_columns(g, array, layout, held, rows, columns, 0, columns);
}

INLINE void load_matrices(group g, const operand *array, int layout, view to, int rows, int columns,
                          prefetcher *ahead) {
    transfer_matrices(true, g, array, layout, to, rows, columns, ahead);
}

INLINE void store_matrices(group g, const operand *array, int layout, view source, int rows, int columns,
                           prefetcher *ahead) {
    transfer_matrices(false, g, array, layout, source, rows, columns, ahead);
}
