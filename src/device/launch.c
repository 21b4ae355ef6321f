#include "device/launch.h"

#include "core/error.h"
#include "device/kernel_cache.h"

shoal_status launch(const shoal_context *context, const kernel_spec *spec, const void *job, i64 blocks) {
    const gpu_device *gpu = context->gpu;
    void *function = NULL;
    TRY(find_kernel(gpu, spec, &function));
    const i64 grid = MIN(gpu->most_blocks, gpu->most_threads / spec->threads);
    for (i64 first = 0; first < blocks; first += grid) {
        void *parameters[] = {(void *)job, &first};
        TRY(gpu->driver->launch(gpu, context->stream, function, (int)MIN(grid, blocks - first), spec->threads,
                                spec->shared_bytes, parameters));
    }
    return SHOAL_OK;
}
