/* Scratch on a GPU, from the context's allocator or else the driver's stream-ordered pool. */
#pragma once
#include "device/context.h"

/* No call takes more, unless one matrix alone needs more. */
#define SCRATCH_CAP ((size_t)256 << 20)

/* How many items go in a part, for as few equal parts as keep their scratch under the cap. */
INLINE i64 part_within_cap(i64 items, i64 bytes_each) {
    return CEIL_DIV(items, CEIL_DIV(items, MAX((i64)SCRATCH_CAP / MAX(bytes_each, 1), 1)));
}

shoal_status acquire_scratch(const shoal_context *context, size_t bytes, void **scratch);
shoal_status release_scratch(const shoal_context *context, void *scratch, size_t bytes);
