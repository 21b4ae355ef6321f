/* The entry point for triangular solves that fail as BLAS's do. */
#include "triangular/trsm.h"

#include "core/arguments.h"
#include "core/error.h"
#include "device/cpu.h"
#include "device/launch.h"

enum { THREADS = 256 };

static void substitute_on_cpu(const void *work, i64 first, i64 count, void *scratch) {
    (void)scratch;
    const trsm_job *job = work;
    for (i64 matrix = first; matrix < first + count; matrix++)
        if (was_refused(job, matrix))
            for (i64 column = 0; column < job->columns; column++) substitute_column(job, matrix, column);
}

static shoal_status bind_job(const shoal_context *context, const shoal_array arrays[4], trsm_job *job) {
    const shoal_type type = arrays[0].type;
    job->n = trailing_extent(&arrays[0], 1);
    job->columns = trailing_extent(&arrays[1], 1);
    const argument list[] = {
        {"a", &arrays[0], INPUT, MATRICES, type, job->n, job->n, &job->t, nullptr},
        {"b", &arrays[1], INPUT, MATRICES, type, job->n, job->columns, &job->b, nullptr},
        {"x", &arrays[2], OUTPUT, MATRICES, type, job->n, job->columns, &job->x, nullptr},
        {"info", &arrays[3], OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job->info, nullptr}};
    return bind_arguments(context, list, LENGTH(list), &job->batch);
}

static shoal_status run(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                        shoal_diagonal diagonal, const shoal_array arrays[4]) {
    trsm_job job = {.type = (int)arrays[0].type,
                    .lower = (triangle == SHOAL_LOWER) == (op == SHOAL_NO_TRANSPOSE),
                    .unit = diagonal == SHOAL_UNIT,
                    .conjugate = op == SHOAL_CONJUGATE_TRANSPOSE};
    TRY(check_floating_matrices("a", &arrays[0]));
    TRY(check_floating_matrices("b", &arrays[1]));
    TRY(bind_job(context, arrays, &job));
    TRY(shoal_solve_triangular(context, triangle, op, diagonal, arrays[0], arrays[1], arrays[2], arrays[3]));
    if (job.batch.count == 0 || job.n == 0 || job.columns == 0) return SHOAL_OK;
    if (op != SHOAL_NO_TRANSPOSE) transpose_operand(&job.t);
    if (!context->gpu)
        return run_on_cpu(context,
                          &(cpu_work){substitute_on_cpu, &job, job.batch.count, .grain = 1, .cost = 1});
    const kernel_spec spec = {"triangular/gpu_trsm.c", THREADS, .resident_blocks = 4,
                              .batch_dims = job.batch.dims};
    return launch(context, &spec, &job, CEIL_DIV(job.batch.count * job.columns, THREADS));
}

shoal_status shoal_trsm(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                        shoal_diagonal diagonal, shoal_array a, shoal_array b, shoal_array x,
                        shoal_array info) {
    return reported_by("trsm", run(context, triangle, op, diagonal, (shoal_array[]){a, b, x, info}));
}
