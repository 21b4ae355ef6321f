/* Measured on an H100. */
#include "blocked/reduce.h"

#include "core/array.h"
#include "core/error.h"

typedef struct {
    int threads, resident_blocks;
    int rows_on_chip; /* of a step's vectors, or 0 if they do not fit */
} reduction_plan;

static reduction_plan plan_reduction(const gpu_device *gpu, shoal_type type, int rows) {
    enum { LARGEST_FOR_FEWER_THREADS = 384, LEAST_ROOM = 256 };
    const int threads = rows <= LARGEST_FOR_FEWER_THREADS ? 256 : 512;
    i64 room = LEAST_ROOM;
    while (room < rows) room *= 2;
    return (reduction_plan){threads, blocks_that_fit(128, threads / gpu->warp),
                            reducing_bytes(threads, room, type_size(type)) <= gpu->shared_bytes ? (int)room
                                                                                                : 0};
}

shoal_status reduce(const blocked_run *run, const char *file, reducing_job job, bool hermitian) {
    const reduction_plan own = plan_reduction(run->context->gpu, run->type, job.rows);
    const kernel_spec spec = {file,
                              own.threads,
                              (int)reducing_bytes(own.threads, own.rows_on_chip, type_size(run->type)),
                              own.resident_blocks,
                              run->part.batch.dims,
                              {{"TYPE", (int)run->type}, {"ROWS", own.rows_on_chip}}};
    const blocked_plan plan = plan_of(run, job.rows);
    const operand left = operand_from(job.a, 0, job.n);
    const operand right =
        hermitian ? operand_from(left, 0, REDUCING_PANEL) : turned(operand_from(job.a, job.rows, 0));
    for (job.part = run->part; job.k < job.n; job.k += REDUCING_PANEL) {
        const int end = MIN(job.k + REDUCING_PANEL, job.n);
        const picked_operand rest = in_order(operand_from(job.a, end, end));
        TRY(launch(run->context, &spec, &job, run->part.count));
        TRY(update(run, plan,
                   (update_job){.d = rest,
                                rest,
                                operand_from(left, end, 0),
                                operand_from(right, end, 0),
                                job.rows - end,
                                job.n - end,
                                2 * REDUCING_PANEL,
                                .lower = hermitian},
                   hermitian));
    }
    return SHOAL_OK;
}
