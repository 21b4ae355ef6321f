/* Measured on an H100. */
#include "divide/divide.h"

#include "core/array.h"

enum { MOST_ON_CHIP = 256, MOST_THREADS = 256 };

/* The fewest warps that are nearly full of matrices' columns. */
static int threads_on_chip(const gpu_device *gpu, int n, i64 bytes) {
    int threads = ROUND_UP(n, gpu->warp);
    for (int more = threads; more <= MOST_THREADS && more / n * bytes <= gpu->shared_bytes / 3;
         more += gpu->warp)
        if (10 * (more / n) * threads > 11 * (threads / n) * more) threads = more;
    return threads;
}

divider divider_for(const gpu_device *gpu, shoal_type type, int n, int batch_dims, bool singular,
                    bool vectors) {
    n = MAX(n, 1); /* an empty matrix is never launched */
    const int number_bytes = type_size(real_type(type)), sets = vectors * (1 + singular);
    const i64 bytes = merge_bytes(n, singular, sets, number_bytes);
    const bool on_chip = n <= MOST_ON_CHIP && ROUND_UP(n, gpu->warp) / n * bytes <= gpu->shared_bytes;
    const int threads = on_chip ? threads_on_chip(gpu, n, bytes) : MOST_THREADS,
              teams = on_chip ? threads / n : 1;
    const int registers = n > 32 ? 56 + merge_chunk(n) * number_bytes / 4 : 32 + 6 * number_bytes;
    const kernel_spec spec = {
        "divide/gpu_divide.c",
        threads,
        on_chip ? (int)(teams * bytes) : 0,
        on_chip ? blocks_that_fit(registers, threads / gpu->warp) : 2,
        batch_dims,
        {{"TYPE", (int)type}, {"ROWS", on_chip ? n : 0}, {"SINGULAR", singular}, {"SETS", sets}}};
    return (divider){spec, teams, on_chip ? 0 : merge_bytes(n, singular, 2 * sets, number_bytes)};
}

shoal_status launch_divider(const shoal_context *context, const divider *d, const divide_job *job) {
    return launch(context, &d->spec, job, CEIL_DIV(job->count, d->teams));
}
