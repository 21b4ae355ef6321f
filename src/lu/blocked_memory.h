/* The blocked kernel's needs, which the host sizes launches by. */
#pragma once
#include "lu/job.h"

/* A bound, which the kernel checks against its structure. */
#define BLOCKED_SHARED_BYTES(element_bytes, panel, strip)                                                    \
    (((strip) * ((panel) + 1) + 2 * (panel)) * (element_bytes) + 1024)

/* A block's scratch: the factors or an inverse's transpose, and then the pivots. */
INLINE bool needs_scratch(lu_form form) { return form.task != FACTOR && form.task != SUBSTITUTE; }

INLINE i64 blocked_scratch_bytes(lu_form form, int element_bytes) {
    const i64 n = form.rows;
    return needs_scratch(form) ? ROUND_UP(n * n * element_bytes + n * 4, 256) : 0;
}
