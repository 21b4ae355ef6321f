/* Turns a square's side into a constant, for a CPU kernel that is unrolled up to MOST_FIXED_SIZE. */
#pragma once
#include "kernel/simd.h"

/* The kernel defines this. It does as many whole groups of lanes as there are, and gives their matrices. */
INLINE i64 run_size(const void *work, int n, i64 first, i64 count);

/* Gives 0 for a side that is not unrolled. */
static i64 run_whole_groups(const void *work, int n, i64 first, i64 count) {
    switch (n) {
    case 2: return run_size(work, 2, first, count);
    case 3: return run_size(work, 3, first, count);
    case 4: return run_size(work, 4, first, count);
    case 5: return MOST_FIXED_SIZE < 5 ? 0 : run_size(work, 5, first, count);
    case 6: return MOST_FIXED_SIZE < 6 ? 0 : run_size(work, 6, first, count);
    case 7: return MOST_FIXED_SIZE < 7 ? 0 : run_size(work, 7, first, count);
    case 8: return MOST_FIXED_SIZE < 8 ? 0 : run_size(work, 8, first, count);
    default: return 0;
    }
}
