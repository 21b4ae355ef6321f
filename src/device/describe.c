/* What a context uses, in words. */
#include <dlfcn.h>
#include <stdio.h>

#include "core/error.h"
#include "device/context.h"
#include "device/cusolver_api.h"
#include "device/disk_cache.h"
#include "device/openblas.h"

const char *OPENBLAS(openblas_get_config)(void);

static const char *file_of(void *function) {
    Dl_info found = {0};
    return dladdr(function, &found) ? found.dli_fname : "an unknown file";
}

static const char *cusolver_file(const gpu_device *gpu) {
    const cusolver_api *api = gpu->cusolver_rows ? gpu->driver->open_cusolver() : nullptr;
    return api ? file_of((void *)api->create) : gpu->cusolver_rows ? "not found, and not needed" : "not used";
}

static shoal_status describe(const shoal_context *context, char *text, size_t size) {
    TRY(check_context(context));
    if (!text) return fail(SHOAL_INVALID_ARGUMENT, "text is null");
    const gpu_device *gpu = context->gpu;
    if (!gpu) {
        snprintf(text, size, "instructions: %s\nthreads: %d\nLAPACK: %s, in %s\n", cpu_instructions(),
                 allowed_threads(context), OPENBLAS(openblas_get_config)(),
                 file_of((void *)OPENBLAS(openblas_get_config)));
        return SHOAL_OK;
    }
    const char *compiler = nullptr;
    TRY(gpu->driver->describe_compiler(&compiler));
    snprintf(text, size, "target: %s, with %d processors\ncompiler: %s\ncuSOLVER: %s\n", gpu->target,
             gpu->processors, compiler, cusolver_file(gpu));
    return SHOAL_OK;
}

shoal_status shoal_describe(const shoal_context *context, char *text, size_t size) {
    return reported_by("describe", describe(context, text, size));
}

shoal_status shoal_cache_folder(char *path, size_t size) {
    return reported_by("cache_folder",
                       path ? find_cache(path, size) : fail(SHOAL_INVALID_ARGUMENT, "path is null"));
}
