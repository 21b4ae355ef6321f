/* Scratch on a GPU, from the context's allocator or else the driver's stream-ordered pool. */
#pragma once
#include "device/context.h"

enum { SCRATCH_CAP = 256 << 20, LARGE_SCRATCH_CAP = 1 << 30 };

/* No call takes more, unless one matrix alone needs more. Large ones need more to fill a GPU. */
INLINE i64 scratch_cap(i64 longest_side) { return longest_side > 128 ? LARGE_SCRATCH_CAP : SCRATCH_CAP; }

/* How many items go in a part, for as few equal parts as keep their scratch under the cap. */
INLINE i64 part_within(i64 cap, i64 items, i64 bytes_each) {
    return bytes_each ? CEIL_DIV(items, CEIL_DIV(items, MAX(cap / bytes_each, 1))) : items;
}

shoal_status acquire_scratch(const shoal_context *context, size_t bytes, void **scratch);
shoal_status release_scratch(const shoal_context *context, void *scratch, size_t bytes);
