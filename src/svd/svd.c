/* The SVD family's entry points: each describes its arguments and its job, which then runs like any other. */
#include <float.h>

#include "core/arguments.h"
#include "core/error.h"
#include "core/spans.h"
#include "svd/run.h"

/* Rounding grows more slowly than a side does, and more would cost a long float32 fit its real components. */
#define LARGEST_DEFAULT_RCOND (1.0 / 4096)

/* A call's arrays. Those that it lacks are nullptr. */
typedef struct {
    int task;
    double rcond;
    const shoal_array *a, *b, *u, *vh, *x, *residuals, *rank, *values, *info;
} call;

static shoal_status choose_form(call c, svd_form *form) {
    const i64 m = trailing_extent(c.a, 2), n = trailing_extent(c.a, 1), k = MIN(m, n), longer = MAX(m, n);
    const bool wide = m < n;
    const i64 wanted = !c.u || m == n ? k : wide ? trailing_extent(c.vh, 2) : trailing_extent(c.u, 1);
    if (wanted != k && wanted != longer)
        return fail(SHOAL_INVALID_ARGUMENT, "%s has %lld %s, expected %lld (thin) or %lld (full)",
                    wide ? "vh" : "u", wanted, wide ? "rows" : "columns", k, longer);
    *form = (svd_form){c.task, (int)longer, (int)k, (int)wanted, .wide = wide};
    return SHOAL_OK;
}

static shoal_status bind_call(const shoal_context *context, call c, svd_job *job) {
    const svd_form form = job->form;
    const shoal_type type = c.a->type, real = real_type(type);
    const int u = side_of_u(form), w = side_of_w(form), m = side_rows(form, u), n = side_rows(form, w);
    const i64 k = job->right_hand_sides;
    const argument all[] = {
        {"a", c.a, INPUT, MATRICES, type, m, n, &job->a, nullptr},
        {"b", c.b, INPUT, MATRICES, type, m, k, &job->b, nullptr},
        {"u", c.u, OUTPUT, MATRICES, type, m, side_columns(form, u), &job->sides[u], c.a},
        {"vh", c.vh, OUTPUT, MATRICES, type, side_columns(form, w), n, &job->sides[w], c.a},
        {c.b ? "x" : "inverse", c.x, OUTPUT, MATRICES, type, n, c.b ? k : m, &job->x, c.b ? nullptr : c.a},
        {"residuals", c.residuals, OUTPUT, VECTORS, real, k, 1, &job->residuals, nullptr},
        {"rank", c.rank, OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job->rank, nullptr},
        {"values", c.values, OUTPUT, VECTORS, real, form.n, 1, &job->values, nullptr},
        {"info", c.info, OPTIONAL_OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job->info, nullptr}};
    argument list[LENGTH(all)];
    int count = 0;
    for (int i = 0; i < LENGTH(all); i++)
        if (all[i].array) list[count++] = all[i];
    TRY(bind_arguments(context, list, count, &job->batch));
    if (form.wide) transpose_operand(&job->a);
    if (c.task == PSEUDO_INVERT && !form.wide) transpose_operand(&job->x);
    transpose_operand(&job->sides[w]);
    transpose_operand(&job->residuals);
    return SHOAL_OK;
}

static void note_layouts(svd_job *job, shoal_type type) {
    svd_form *form = &job->form;
    const batch_shape *batch = &job->batch;
    const int size = type_size(type), real_size = type_size(real_type(type));
    const i64 k = job->right_hand_sides;
    form->a_layout = layout_of(batch, &job->a, form->rows, form->n, size);
    if (job->values.data) form->values_layout = layout_of(batch, &job->values, form->n, 1, real_size);
    for (int side = 0; form->task == DECOMPOSE && side < 2; side++)
        form->side_layouts[side] =
            layout_of(batch, &job->sides[side], side_rows(*form, side), side_columns(*form, side), size);
    if (form->task == PSEUDO_INVERT) form->x_layout = layout_of(batch, &job->x, form->rows, form->n, size);
    if (form->task != LEAST_SQUARES) return;
    form->b_layout = layout_of(batch, &job->b, side_rows(*form, side_of_u(*form)), k, size);
    form->x_layout = layout_of(batch, &job->x, side_rows(*form, side_of_w(*form)), k, size);
}

static shoal_status run_plan(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan) {
    job->form.chunk = (int)MAX(MIN(job->right_hand_sides, plan.most_chunk), 1);
    note_layouts(job, type);
    return (context->gpu ? run_svd_on_gpu : run_svd_on_cpu)(context, type, job, plan);
}

static column_parts parts_of(svd_job *job) {
    return (column_parts){&job->batch, &job->right_hand_sides, {&job->b, &job->x, &job->residuals}};
}

static shoal_status run(const shoal_context *context, call c) {
    svd_job job = {.rcond = c.rcond};
    svd_form *form = &job.form;
    if (isnan(c.rcond)) return fail(SHOAL_INVALID_ARGUMENT, "rcond is NaN");
    TRY(check_floating_matrices("a", c.a));
    TRY(choose_form(c, form));
    job.right_hand_sides = job.all_right_hand_sides = c.b ? trailing_extent(c.b, 1) : 0;
    TRY(bind_call(context, c, &job));
    const shoal_type type = c.a->type;
    if (c.rcond < 0)
        job.rcond = form->rows * (real_type(type) == SHOAL_F32 ? (double)FLT_EPSILON : DBL_EPSILON);
    job.rcond = MIN(job.rcond, c.rcond < 0 ? LARGEST_DEFAULT_RCOND : 1);
    if (form->long_columns == 0 && job.right_hand_sides == 0) form->rows = 0; /* nothing to visit */
    if (job.batch.count == 0 || (form->rows == 0 && !c.b && !job.info.data)) return SHOAL_OK;

    const svd_plan plan = plan_svd(context, type, *form, job.batch.count, job.right_hand_sides);
    svd_job spans = job;
    spans.values.data = spans.rank.data = spans.info.data = nullptr;
    if (split_columns(parts_of(&job), parts_of(&spans), plan.filling, plan.least_shared))
        TRY(run_plan(context, type, &spans, plan));
    return run_plan(context, type, &job, plan);
}

shoal_status shoal_svd(shoal_context *context, shoal_array a, shoal_array u, shoal_array values,
                       shoal_array vh, shoal_array info) {
    const call c = {DECOMPOSE, .a = &a, .u = &u, .vh = &vh, .values = &values, .info = &info};
    return reported_by("svd", run(context, c));
}

shoal_status shoal_svdvals(shoal_context *context, shoal_array a, shoal_array values, shoal_array info) {
    return reported_by("svdvals",
                       run(context, (call){VALUES_ALONE, .a = &a, .values = &values, .info = &info}));
}

shoal_status shoal_pinv(shoal_context *context, double rcond, shoal_array a, shoal_array inverse,
                        shoal_array info) {
    return reported_by("pinv", run(context, (call){PSEUDO_INVERT, rcond, &a, .x = &inverse, .info = &info}));
}

shoal_status shoal_lstsq(shoal_context *context, double rcond, shoal_array a, shoal_array b, shoal_array x,
                         shoal_array residuals, shoal_array rank, shoal_array values, shoal_array info) {
    const call c = {LEAST_SQUARES, rcond, &a, &b, nullptr, nullptr, &x, &residuals, &rank, &values, &info};
    return reported_by("lstsq", run(context, c));
}
