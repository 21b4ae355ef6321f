#pragma once
#include "kernel/scalar.h"

/* The place of values[j] in ascending or descending order, with ties in order of index. */
INLINE int rank_of(const real *values, int n, int j, bool descending) {
    const real own = values[j];
    int rank = 0;
    FOR_BY_4 (int k = 0; k < n; k++)
        rank += (descending ? values[k] > own : values[k] < own) || (values[k] == own && k < j);
    return rank;
}
