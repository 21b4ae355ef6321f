#pragma once
#include "kernel/scalar.h"

/* The place of values[j] in ascending order, with ties in order of index. */
INLINE int rank_of(const real *values, int n, int j) {
    const real own = values[j];
    int rank = 0;
    FOR_BY_4 (int k = 0; k < n; k++) rank += values[k] < own || (values[k] == own && k < j);
    return rank;
}
