/* The entry point for batch pointers. */
#include "core/arguments.h"
#include "core/error.h"
#include "device/cpu.h"
#include "device/launch.h"
#include "pointers/job.h"

enum { THREADS = 256 };
static_assert(sizeof(void *) == sizeof(i64), "pointers are checked as an array of int64");

static void store_on_cpu(const void *job, i64 first, i64 count, void *scratch) {
    (void)scratch;
    for (i64 index = first; index < first + count; index++) store_pointer(job, index);
}

/* Packed, in the shape of a's batch. A product that wraps is refused with a's shape. */
static shoal_array pointer_array(const shoal_array *a, void **pointers) {
    shoal_array array = {.data = pointers, .type = SHOAL_I64, .ndim = a->ndim - 2};
    uint64_t stride = 1;
    for (int d = array.ndim - 1; d >= 0; d--) {
        array.shape[d] = a->shape[d];
        array.strides[d] = (int64_t)stride;
        stride *= (uint64_t)a->shape[d];
    }
    return array;
}

static shoal_status run(const shoal_context *context, const shoal_array *a, void **pointers) {
    if (!type_size(a->type)) return fail(SHOAL_INVALID_ARGUMENT, "a has %s", type_name(a->type));
    if (a->ndim < 2 || a->ndim > SHOAL_MAX_DIMS)
        return fail(SHOAL_INVALID_ARGUMENT, "a has %d dimensions, expected 2 to %d", a->ndim, SHOAL_MAX_DIMS);
    const shoal_array array = pointer_array(a, pointers);
    pointers_job job;
    const argument list[] = {
        {"a", a, INPUT, MATRICES, a->type, trailing_extent(a, 2), trailing_extent(a, 1), &job.a, nullptr},
        {"pointers", &array, OUTPUT, SCALARS, SHOAL_I64, 1, 1, &job.pointers, nullptr}};
    TRY(bind_arguments(context, list, LENGTH(list), &job.batch));
    if (job.batch.count == 0) return SHOAL_OK;
    if (!context->gpu)
        return run_on_cpu(context, &(cpu_work){store_on_cpu, &job, job.batch.count, .grain = 8, .cost = 1});
    const kernel_spec spec = {"pointers/gpu_pointers.c", THREADS, .resident_blocks = 1,
                              .batch_dims = job.batch.dims};
    return launch(context, &spec, &job, CEIL_DIV(job.batch.count, THREADS));
}

shoal_status shoal_batch_pointers(shoal_context *context, shoal_array a, void **pointers) {
    return reported_by("batch_pointers", run(context, &a, pointers));
}
