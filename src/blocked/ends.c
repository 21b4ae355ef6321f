#include "blocked/ends.h"

#include "blocked/spread.h"
#include "core/array.h"
#include "core/error.h"
#include "kernel/regime.h"

shoal_status scale_matrices(const blocked_run *run, scale_job job) {
    enum { THREADS = 256 };
    const kernel_spec spec = {"blocked/gpu_scale.c",     THREADS, WARP_ROOM_BYTES, 4, run->part.batch.dims,
                              {{"TYPE", (int)run->type}}};
    const int blocks = MIN(blocks_to_share(run, (i64)job.count * job.length), MIN(job.count, job.length));
    job.part = run->part;
    if (blocks > 1)
        TRY(launch(run->context, &spec, &(scaling_job){job, blocks, MEASURES}, run->part.count * blocks));
    return launch(run->context, &spec, &(scaling_job){job, blocks, blocks > 1 ? SCALES : MEASURES | SCALES},
                  run->part.count * blocks);
}

shoal_status fix_signs(const blocked_run *run, sign_job job) {
    enum { THREADS = SIGN_COLUMNS * SIGN_SLICES };
    const int bytes =
        THREADS * (type_size(real_type(run->type)) + (int)sizeof(int)) + SIGN_COLUMNS * type_size(run->type);
    const kernel_spec spec = {"blocked/gpu_signs.c",     THREADS, bytes, 4, run->part.batch.dims,
                              {{"TYPE", (int)run->type}}};
    job.part = run->part;
    return launch(run->context, &spec, &job, run->part.count * CEIL_DIV(job.columns, SIGN_COLUMNS));
}
