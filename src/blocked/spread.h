/* How many blocks share each matrix in a step whose bits do not depend on that. */
#pragma once
#include "blocked/steps.h"

/* Enough to fill the GPU, as long as each has enough of the matrix's `elements` to repay it. */
INLINE int blocks_to_share(const blocked_run *run, i64 elements) {
    enum { RESIDENT_BLOCKS = 4, LEAST_ELEMENTS = 4096 };
    const i64 room = (i64)RESIDENT_BLOCKS * run->context->gpu->processors / run->part.count;
    return (int)MAX(MIN(room, elements / LEAST_ELEMENTS), 1);
}
