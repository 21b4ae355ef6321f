#include "device/context.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

const char *shoal_version(void) { return SHOAL_VERSION; }

shoal_status check_context(const shoal_context *context) {
    if (!context) return fail(SHOAL_INVALID_ARGUMENT, "context is null");
    return context->gpu ? check_not_inherited() : SHOAL_OK;
}

shoal_status check_residence(const shoal_context *context, const char *name, const void *data) {
    const gpu_device *gpu = context->gpu ? context->gpu : some_open_gpu();
    if (!gpu || runs_nothing(context)) return SHOAL_OK;
    const int owner = gpu->driver->locate(data);
    if (owner == ANYWHERE || owner == (context->gpu ? gpu->ordinal : ON_HOST)) return SHOAL_OK;
    if (owner != ON_HOST)
        return fail(SHOAL_INVALID_ARGUMENT, "%s is on %s:%d, but the context is on %s", name,
                    gpu->driver->name, owner, shoal_device(context));
    /* Memory that a graph allocates has no owner until the graph runs. */
    if (is_being_captured(context)) return SHOAL_OK;
    return fail(SHOAL_INVALID_ARGUMENT, "%s is in host memory, but the context is on %s", name, gpu->name);
}

static shoal_status open_context(const char *device, shoal_context **context) {
    if (!context) return check_context(nullptr);
    *context = nullptr;
    gpu_device *gpu = nullptr;
    if (!device)
        gpu = first_usable_gpu();
    else if (strcmp(device, "cpu") != 0)
        TRY(open_gpu(device, &gpu));
    *context = calloc(1, sizeof **context);
    if (!*context) return fail(SHOAL_OUT_OF_MEMORY, "no memory for a context");
    (*context)->gpu = gpu;
    return SHOAL_OK;
}

shoal_status shoal_open(const char *device, shoal_context **context) {
    return reported_by("open", open_context(device, context));
}

void shoal_close(shoal_context *context) { free(context); }

const char *shoal_device(const shoal_context *context) {
    if (!context) return "";
    return context->gpu ? context->gpu->name : "cpu";
}

shoal_status shoal_set_stream(shoal_context *context, void *stream) {
    TRY(reported_by("set_stream", check_context(context)));
    if (stream && !context->gpu) return fail(SHOAL_INVALID_ARGUMENT, "set_stream: the CPU has no streams");
    context->stream = stream;
    return SHOAL_OK;
}

shoal_status shoal_set_compile_only(shoal_context *context, int on) {
    TRY(reported_by("set_compile_only", check_context(context)));
    if (on && !context->gpu)
        return fail(SHOAL_INVALID_ARGUMENT, "set_compile_only: the CPU compiles nothing");
    context->compiles_only = on;
    return SHOAL_OK;
}

shoal_status shoal_set_threads(shoal_context *context, int threads) {
    TRY(reported_by("set_threads", check_context(context)));
    if (threads < 0)
        return fail(SHOAL_INVALID_ARGUMENT, "set_threads: threads is %d, expected 0 or more", threads);
    context->threads = threads;
    return SHOAL_OK;
}

shoal_status shoal_set_pivot_base(shoal_context *context, int base) {
    TRY(reported_by("set_pivot_base", check_context(context)));
    if (base != 0 && base != 1)
        return fail(SHOAL_INVALID_ARGUMENT, "set_pivot_base: base is %d, expected 0 or 1", base);
    context->pivot_base = base;
    return SHOAL_OK;
}

shoal_status shoal_set_allocator(shoal_context *context, shoal_allocator allocator) {
    TRY(reported_by("set_allocator", check_context(context)));
    if (!allocator.allocate != !allocator.release)
        return fail(SHOAL_INVALID_ARGUMENT, "set_allocator: allocator needs both its functions or neither");
    context->allocator = allocator;
    return SHOAL_OK;
}
