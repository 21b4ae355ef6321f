/* Measured on an H100. */
#include "divide/divide.h"

#include "blocked/rooms.h"
#include "core/array.h"
#include "core/error.h"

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
    const int threads = on_chip ? threads_on_chip(gpu, n, bytes) : MOST_THREADS * (n > MOST_THREADS ? 2 : 1),
              teams = on_chip ? threads / n : 1;
    const int registers = n > 32 ? 56 + merge_chunk(n) * number_bytes / 4 : 32 + 6 * number_bytes;
    const int resident =
        on_chip ? blocks_that_fit(registers, threads / gpu->warp) : 2 * MOST_THREADS / threads;
    const kernel_spec spec = {"divide/gpu_divide.c",
                              threads,
                              on_chip ? (int)(teams * bytes) : 0,
                              resident,
                              batch_dims,
                              {{"SPREAD", false},
                               {"TYPE", (int)type},
                               {"ROWS", on_chip ? n : 0},
                               {"SINGULAR", singular},
                               {"SETS", sets}}};
    return (divider){spec, teams,    on_chip ? 0 : own_vectors_at(n, singular, sets, sets, number_bytes),
                     type, singular, sets};
}

/* A half of a part's vectors so far, times its rows of the part's own. */
static shoal_status multiply_half(const blocked_run *run, const divider *d, const divide_job *job, int set,
                                  int half) {
    const int n = job->n, level = job->level, size = type_size(run->type);
    const int start = part_start(n, level, half / 2), count = part_start(n, level, half / 2 + 1) - start;
    const int first = part_start(n, level + 1, half), rows = part_start(n, level + 1, half + 1) - first;
    const i64 column_bytes = merge_column_bytes(n, size), copy = (deepest_level(n) - 1 - level) % 2;
    char *vectors =
        job->merges + merge_arrays(d->singular) * merge_array(n) * size + (i64)set * n * column_bytes;
    const i64 copy_bytes = (i64)d->sets * n * column_bytes, row_bytes = merge_array(n) * size;
    const operand old =
        in_scratch(&run->part, vectors + copy * copy_bytes, size, column_bytes, d->scratch_bytes);
    const operand next =
        in_scratch(&run->part, vectors + (1 - copy) * copy_bytes, size, column_bytes, d->scratch_bytes);
    const operand own =
        in_scratch(&run->part, job->merges + own_vectors_at(n, d->singular, d->sets, set, size), size,
                   row_bytes, d->scratch_bytes);
    const update_job product = {
        .d = in_order(operand_from(level ? next : job->vectors[set], first - start, start)),
        .a = operand_from(old, 0, first),
        operand_from(own, start, first - start),
        rows,
        count,
        .depth = rows};
    return update(run, plan_of(run, n / 2), product, false);
}

static shoal_status launch_phases(const shoal_context *context, const divider *d, divide_job job, int first,
                                  int last) {
    enum { THREADS = 128 };
    kernel_spec spec = d->spec;
    spec.threads = THREADS;
    spec.resident_blocks = 2 * MOST_THREADS / THREADS;
    spec.constants[0].value = true; /* SPREAD */
    for (job.phase = first; job.phase <= last; job.phase++)
        TRY(launch(context, &spec, &job, job.count * CEIL_DIV(job.n, THREADS)));
    return SHOAL_OK;
}

/* Up to the job's level. A small part has its columns spread over blocks, which gives the same bits. */
static shoal_status launch_levels(const shoal_context *context, const divider *d, divide_job job) {
    if (!d->scratch_bytes || job.count > context->gpu->processors / 2)
        return launch(context, &d->spec, &job, CEIL_DIV(job.count, d->teams));
    job.phase_level = job.continues ? job.level : deepest_level(job.n) - 1;
    if (!job.continues) TRY(launch_phases(context, d, job, TAKE_DIAGONALS, SOLVE_LEAVES));
    for (; job.phase_level >= job.level; job.phase_level--)
        TRY(launch_phases(context, d, job, SET_TERMS, job.phase_level ? MERGE_VECTORS : STORE_VALUES));
    return SHOAL_OK;
}

shoal_status launch_divider(const shoal_context *context, const divider *d, const divide_job *job) {
    enum { WIDEST_IN_THE_KERNEL = 96 };
    if (!d->scratch_bytes || !d->sets) return launch_levels(context, d, *job);
    const int sets = MIN(d->sets, LENGTH(job->vectors));
    const blocked_run run = {
        context, real_type(d->type), {job->batch, job->first, job->count}, job->batch.count};
    const blocked_run typed = {context, d->type, run.part, run.most};
    for (int set = 0; set < sets && is_complex(d->type); set++) /* for the imaginary parts */
        TRY(copy_regions(
            &typed,
            (copy_job){.to = in_order(job->vectors[set]), job->vectors[set], job->n, job->n, .regions = 0}));
    divide_job levels = *job;
    while (job->n >> (levels.level + 1) > WIDEST_IN_THE_KERNEL) levels.level++;
    for (; levels.level >= 0; levels.level--, levels.continues = true) {
        TRY(launch_levels(context, d, levels));
        for (int set = 0; set < sets; set++)
            for (int half = 0; half < 2 << levels.level; half++)
                TRY(multiply_half(&run, d, &levels, set, half));
    }
    return SHOAL_OK;
}
