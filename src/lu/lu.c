/* The LU family's entry points: each describes its arguments and its job, which then runs like any other. */
#include "core/arguments.h"
#include "core/error.h"
#include "device/context.h"
#include "lu/run.h"

static_assert((int)SHOAL_INFO_NOT_FINITE == NOT_FINITE && (int)SHOAL_INFO_BAD_PIVOTS == BAD_PIVOTS,
              "kernels give the interface's codes");

/* A call's arrays, under the names that it has for them. Those that it lacks are nullptr. */
typedef struct {
    const char *a_name, *result_name;
    const shoal_array *a, *pivots, *b, *result, *logarithm, *info;
    shoal_transpose op;
} call;

static shoal_status bind_call(const shoal_context *context, call c, lu_job *job) {
    TRY(check_floating_matrices(c.a_name, c.a));
    const shoal_type type = c.a->type;
    const i64 rows = trailing_extent(c.a, 2), columns = trailing_extent(c.a, 1);
    const bool factors = job->form.task == FACTOR;
    if (!factors) TRY(check_square(c.a_name, c.a));
    job->form.rows = (int)rows;
    job->form.columns = (int)columns;
    job->right_hand_sides = c.b ? trailing_extent(c.b, 1) : 0;

    argument list[5];
    int count = 0;
    const argument pivots = {"pivots", c.pivots,     factors ? OUTPUT : INPUT,
                             VECTORS,  SHOAL_I32,    MIN(rows, columns),
                             1,        &job->pivots, nullptr};
    list[count++] = (argument){c.a_name, c.a, INPUT, MATRICES, type, rows, columns, &job->a, nullptr};
    if (c.pivots && !factors) list[count++] = pivots;
    if (c.b)
        list[count++] =
            (argument){"b", c.b, INPUT, MATRICES, type, rows, job->right_hand_sides, &job->b, nullptr};
    if (is_determinant(job->form))
        list[count++] =
            (argument){c.result_name, c.result, OUTPUT, SCALARS, type, 1, 1, &job->result, nullptr};
    else
        list[count++] = (argument){c.result_name,
                                   c.result,
                                   OUTPUT,
                                   MATRICES,
                                   type,
                                   rows,
                                   c.b ? job->right_hand_sides : columns,
                                   &job->result,
                                   c.b ? c.b : c.a};
    if (factors) list[count++] = pivots;
    if (c.logarithm)
        list[count++] = (argument){"logabsdet", c.logarithm, OUTPUT,          SCALARS, real_type(type),
                                   1,           1,           &job->logarithm, nullptr};
    list[count++] =
        (argument){"info", c.info, OPTIONAL_OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job->info, nullptr};
    return bind_arguments(context, list, count, &job->batch);
}

static shoal_status run(const shoal_context *context, int task, substitution steps, call c) {
    lu_job job = {.form = {.task = task, .steps = steps}};
    TRY(check_choice("op", (int)c.op, SHOAL_CONJUGATE_TRANSPOSE));
    TRY(bind_call(context, c, &job));
    job.pivot_base = context->pivot_base;
    if (job.batch.count == 0 || (is_empty(c.result) && !job.info.data)) return SHOAL_OK;
    if (step_count(job.form) == 0) { /* nothing to visit, however long the other side */
        job.form.rows = job.form.columns = 0;
        job.right_hand_sides = 0;
    }
    if (c.op != SHOAL_NO_TRANSPOSE) {
        transpose_operand(&job.a);
        job.form.steps = make_substitution(steps.upper, steps.lower, steps.swaps ? UNSWAP_LAST : NO_SWAPS,
                                           c.op == SHOAL_CONJUGATE_TRANSPOSE && is_complex(c.a->type));
    }
    return (context->gpu ? run_lu_on_gpu : run_lu_on_cpu)(context, c.a->type, &job);
}

shoal_status shoal_lu_factor(shoal_context *context, shoal_array a, shoal_array lu, shoal_array pivots,
                             shoal_array info) {
    const call c = {"a", "lu", .a = &a, .result = &lu, .pivots = &pivots, .info = &info};
    return reported_by("lu_factor", run(context, FACTOR, with_factors(), c));
}

shoal_status shoal_lu_solve(shoal_context *context, shoal_transpose op, shoal_array lu, shoal_array pivots,
                            shoal_array b, shoal_array x, shoal_array info) {
    const call c = {"lu", "x", .a = &lu, .pivots = &pivots, .b = &b, .result = &x, .info = &info, .op = op};
    return reported_by("lu_solve", run(context, SUBSTITUTE, with_factors(), c));
}

shoal_status shoal_solve_triangular(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                                    shoal_diagonal diagonal, shoal_array a, shoal_array b, shoal_array x,
                                    shoal_array info) {
    const call c = {"a", "x", .a = &a, .b = &b, .result = &x, .info = &info, .op = op};
    substitution steps = {0};
    *(triangle == SHOAL_LOWER ? &steps.lower : &steps.upper) = diagonal == SHOAL_UNIT ? UNIT : NON_UNIT;
    shoal_status status = check_choice("triangle", (int)triangle, SHOAL_LOWER);
    if (status == SHOAL_OK) status = check_choice("diagonal", (int)diagonal, SHOAL_UNIT);
    return reported_by("solve_triangular", status == SHOAL_OK ? run(context, SUBSTITUTE, steps, c) : status);
}

shoal_status shoal_solve(shoal_context *context, shoal_array a, shoal_array b, shoal_array x,
                         shoal_array info) {
    const call c = {"a", "x", .a = &a, .b = &b, .result = &x, .info = &info};
    return reported_by("solve", run(context, SOLVE, with_factors(), c));
}

shoal_status shoal_inv(shoal_context *context, shoal_array a, shoal_array inverse, shoal_array info) {
    const call c = {"a", "inverse", .a = &a, .result = &inverse, .info = &info};
    return reported_by("inv", run(context, INVERT, with_factors(), c));
}

shoal_status shoal_det(shoal_context *context, shoal_array a, shoal_array det, shoal_array info) {
    const call c = {"a", "det", .a = &a, .result = &det, .info = &info};
    return reported_by("det", run(context, DETERMINANT, with_factors(), c));
}

shoal_status shoal_slogdet(shoal_context *context, shoal_array a, shoal_array sign, shoal_array logabsdet,
                           shoal_array info) {
    const call c = {"a", "sign", .a = &a, .result = &sign, .logarithm = &logabsdet, .info = &info};
    return reported_by("slogdet", run(context, LOG_DETERMINANT, with_factors(), c));
}
