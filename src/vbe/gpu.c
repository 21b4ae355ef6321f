/* Launches the VBE kernels. */
#include "core/error.h"
#include "device/launch.h"
#include "device/memory.h"
#include "vbe/faults.h"
#include "vbe/run.h"

enum { MAP_THREADS = 256, CHECK_THREADS = 512, CHECKERS_ON_A_PROCESSOR = 2 };
static_assert((int)MAP_THREADS > (int)SPANS_IN_TILE, "a thread finds each span's start, and the tile's end");

shoal_status run_map_on_gpu(const shoal_context *context, map_job *job) {
    const kernel_spec map = {"vbe/gpu_map.c", MAP_THREADS, (SPANS_IN_TILE + 1) * sizeof(segment),
                             .resident_blocks = 8, .batch_dims = 1};
    const kernel_spec check = {"vbe/gpu_check.c", CHECK_THREADS, .resident_blocks = CHECKERS_ON_A_PROCESSOR,
                               .batch_dims = 1};
    job->checkers =
        MIN(CEIL_DIV(check_count(job), CHECK_THREADS), CHECKERS_ON_A_PROCESSOR * context->gpu->processors);
    TRY(launch(context, &map, job, MAX(CEIL_DIV(job->samples, TILE), 1)));
    return launch(context, &check, job, job->checkers);
}

static shoal_status launch_passes(const shoal_context *context, offsets_job *job) {
    const kernel_spec spec = {"vbe/gpu_offsets.c", MOST_CHUNKS,
                              MOST_CHUNKS / context->gpu->warp * (int)sizeof(u64), .resident_blocks = 4,
                              .batch_dims = 1};
    for (job->pass = 0; job->pass < PASSES; job->pass++)
        TRY(launch(context, &spec, job, chunks_in_pass(job)));
    return SHOAL_OK;
}

shoal_status run_offsets_on_gpu(const shoal_context *context, offsets_job job) {
    const size_t bytes = sizeof(u64) * SERIES * job.chunks;
    void *scratch = nullptr;
    TRY(acquire_scratch(context, bytes, &scratch));
    job.sums = scratch;
    const shoal_status status = launch_passes(context, &job);
    const shoal_status released = release_scratch(context, scratch, bytes);
    return status == SHOAL_OK ? released : status;
}
