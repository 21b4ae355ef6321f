#pragma once
#include "device/gpu.h"
#include "shoal.h"

struct shoal_context {
    gpu_device *gpu; /* nullptr on the CPU */
    void *stream;
    shoal_allocator allocator;
    int threads, pivot_base;
    size_t *measured; /* if set, a GPU call only raises this to the scratch that it would take */
    bool compiles_only;
};

INLINE bool runs_nothing(const shoal_context *context) { return context->measured || context->compiles_only; }

/* The legacy default stream cannot be, and asking about it needs a current device. */
INLINE bool is_being_captured(const shoal_context *context) {
    return context->stream && context->gpu->driver->is_capturing(context->stream);
}

shoal_status check_context(const shoal_context *context);

/* Fails, naming the argument, if the context's device cannot reach `data`. */
shoal_status check_residence(const shoal_context *context, const char *name, const void *data);
