/* Scratch on a GPU, from the context's allocator or else the driver's stream-ordered pool. */
#pragma once
#include "device/context.h"

/* No call takes more, unless one matrix alone needs more. */
#define SCRATCH_CAP ((size_t)256 << 20)

shoal_status acquire_scratch(const shoal_context *context, size_t bytes, void **scratch);
shoal_status release_scratch(const shoal_context *context, void *scratch, size_t bytes);
