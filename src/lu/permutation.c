#include "lu/permutation.h"

#include "core/arguments.h"
#include "core/error.h"
#include "device/cpu.h"
#include "device/launch.h"

/* Following each row takes rows × steps work, but is parallel and coalesced. */
enum { MOST_STEPS_TO_FOLLOW = 256, THREADS = 256 };

static void permute_on_cpu(const void *job, i64 first, i64 count, void *scratch) {
    (void)scratch;
    for (i64 index = first; index < first + count; index++) permute_in_turn(job, index);
}

static shoal_status run(const shoal_context *context, const shoal_array *pivots,
                        const shoal_array *permutation) {
    const i64 steps = trailing_extent(pivots, 1), rows = trailing_extent(permutation, 1);
    permutation_job job = {.steps = (int)steps, .rows = (int)rows};
    const argument list[] = {
        {"pivots", pivots, INPUT, VECTORS, SHOAL_I32, steps, 1, &job.pivots, nullptr},
        {"permutation", permutation, OUTPUT, VECTORS, SHOAL_I32, rows, 1, &job.permutation, nullptr}};
    TRY(bind_arguments(context, list, LENGTH(list), &job.batch));
    job.pivot_base = context->pivot_base;
    TRY(check_side("permutation", rows));
    if (steps > rows)
        return fail(SHOAL_INVALID_ARGUMENT, "pivots has %lld entries, but permutation has only %lld", steps,
                    rows);
    if (is_empty(permutation)) return SHOAL_OK;
    if (!context->gpu)
        return run_on_cpu(context, &(cpu_work){permute_on_cpu, &job, job.batch.count, .grain = 1,
                                               .cost = (double)(rows + steps)});
    const bool follow = steps <= MOST_STEPS_TO_FOLLOW;
    const kernel_spec spec = {"lu/gpu_permutation.c", THREADS, .resident_blocks = 1,
                              .batch_dims = job.batch.dims, .constants = {{"FOLLOW_ROWS", follow}}};
    return launch(context, &spec, &job, CEIL_DIV(job.batch.count * (follow ? rows : 1), THREADS));
}

shoal_status shoal_pivots_to_permutation(shoal_context *context, shoal_array pivots,
                                         shoal_array permutation) {
    return reported_by("pivots_to_permutation", run(context, &pivots, &permutation));
}
