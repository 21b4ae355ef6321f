#include "device/memory.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

static shoal_status allocate(const shoal_context *context, size_t bytes, void **memory) {
    TRY(check_context(context));
    if (!memory) return fail(SHOAL_INVALID_ARGUMENT, "memory is null");
    *memory = nullptr;
    if (bytes == 0) return SHOAL_OK;
    if (context->gpu) return context->gpu->driver->allocate(context->gpu, context->stream, bytes, memory);
    if (posix_memalign(memory, 64, bytes)) return fail(SHOAL_OUT_OF_MEMORY, "no memory for %zu bytes", bytes);
    return SHOAL_OK;
}

static shoal_status release(const shoal_context *context, void *memory) {
    TRY(check_context(context));
    if (context->gpu && memory) return context->gpu->driver->release(context->gpu, context->stream, memory);
    free(memory);
    return SHOAL_OK;
}

static shoal_status copy(const shoal_context *context, void *to, const void *from, size_t bytes) {
    TRY(check_context(context));
    if (bytes == 0) return SHOAL_OK;
    if (!to || !from) return fail(SHOAL_INVALID_ARGUMENT, "%s is null", to ? "from" : "to");
    if (context->gpu) return context->gpu->driver->copy(context->gpu, context->stream, to, from, bytes);
    TRY(check_residence(context, "to", to));
    TRY(check_residence(context, "from", from));
    memmove(to, from, bytes);
    return SHOAL_OK;
}

static shoal_status wait_for(const shoal_context *context) {
    TRY(check_context(context));
    return context->gpu ? context->gpu->driver->wait(context->gpu, context->stream) : SHOAL_OK;
}

shoal_status shoal_allocate(shoal_context *context, size_t bytes, void **memory) {
    return reported_by("allocate", allocate(context, bytes, memory));
}

shoal_status shoal_free(shoal_context *context, void *memory) {
    return reported_by("free", release(context, memory));
}

shoal_status shoal_copy(shoal_context *context, void *to, const void *from, size_t bytes) {
    return reported_by("copy", copy(context, to, from, bytes));
}

shoal_status shoal_wait(shoal_context *context) { return reported_by("wait", wait_for(context)); }

shoal_status acquire_scratch(const shoal_context *context, size_t bytes, void **scratch) {
    const shoal_allocator *own = &context->allocator;
    if (runs_nothing(context)) {
        static alignas(256) char anywhere; /* only its alignment can choose a kernel */
        if (context->measured) *context->measured = MAX(*context->measured, bytes);
        *scratch = &anywhere;
        return SHOAL_OK;
    }
    if (!own->allocate || bytes == 0) return allocate(context, bytes, scratch);
    *scratch = own->allocate(own->state, bytes, context->stream);
    return *scratch ? SHOAL_OK
                    : fail(SHOAL_OUT_OF_MEMORY, "the allocator refused %zu bytes of scratch", bytes);
}

shoal_status release_scratch(const shoal_context *context, void *scratch, size_t bytes) {
    const shoal_allocator *own = &context->allocator;
    if (runs_nothing(context)) return SHOAL_OK;
    if (!own->release || !scratch) return release(context, scratch);
    own->release(own->state, scratch, bytes, context->stream);
    return SHOAL_OK;
}
