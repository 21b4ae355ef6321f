#include "device/launch.h"

#include "core/error.h"
#include "device/kernel_cache.h"
#include "device/memory.h"

shoal_status launch(const shoal_context *context, const kernel_spec *spec, const void *job, i64 blocks) {
    const gpu_device *gpu = context->gpu;
    cached_kernel *kernel = nullptr;
    if (context->measured) return SHOAL_OK;
    TRY(take_kernel(context, spec, &kernel));
    const i64 grid = MIN(gpu->most_blocks, gpu->most_threads / spec->threads);
    shoal_status status = SHOAL_OK;
    for (i64 first = 0; status == SHOAL_OK && first < blocks && !context->compiles_only; first += grid) {
        void *parameters[] = {(void *)job, &first};
        status =
            gpu->driver->launch(gpu, context->stream, function_of(kernel), (int)MIN(grid, blocks - first),
                                spec->threads, spec->shared_bytes, parameters);
    }
    put_back_kernel(kernel);
    return status;
}

shoal_status launch_crew(const shoal_context *context, const kernel_spec *spec, const void *job, i64 matrices,
                         crew *workers) {
    const i64 each = workers->scratch_bytes, resident = (i64)context->gpu->processors * spec->resident_blocks;
    workers->count = MIN(matrices, each ? MIN(resident, MAX((i64)SCRATCH_CAP / each, 1)) : matrices);
    void *scratch = nullptr;
    TRY(acquire_scratch(context, workers->count * each, &scratch));
    workers->scratch = scratch;
    const shoal_status status = launch(context, spec, job, workers->count);
    const shoal_status released = release_scratch(context, scratch, workers->count * each);
    return status == SHOAL_OK ? released : status;
}

/* Each of a processor's four schedulers has 512 registers for every lane. */
int blocks_that_fit(int registers, int warps) {
    const int resident_warps = 4 * (512 / MIN(MAX(ROUND_UP(registers, 8), 32), 256));
    return MIN(MAX(resident_warps / warps, 1), 32);
}

occupancy lane_blocks(const gpu_device *gpu, int held) {
    return held > 32 ? (occupancy){gpu->warp, 1} : (occupancy){128, blocks_that_fit(2 * held + 40, 4)};
}
