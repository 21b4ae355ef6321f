/* The Cholesky family's entry points. */
#include "cholesky/run.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/spans.h"

/* A call's arrays, under the names that it has for them. `b` may be nullptr. */
typedef struct {
    int task;
    shoal_triangle triangle;
    const char *a_name, *result_name;
    const shoal_array *a, *b, *result, *info;
} call;

static shoal_status bind_call(const shoal_context *context, call c, cholesky_job *job) {
    TRY(check_choice("triangle", (int)c.triangle, SHOAL_LOWER));
    TRY(check_floating_matrices(c.a_name, c.a));
    TRY(check_square(c.a_name, c.a));
    const shoal_type type = c.a->type;
    const i64 n = trailing_extent(c.a, 1), width = c.b ? trailing_extent(c.b, 1) : n;
    job->form = (cholesky_form){.task = c.task, .n = (int)n};
    job->right_hand_sides = c.b && n ? width : 0;
    argument list[4];
    int count = 0;
    list[count++] = (argument){c.a_name, c.a, INPUT, MATRICES, type, n, n, &job->a, nullptr};
    if (c.b) list[count++] = (argument){"b", c.b, INPUT, MATRICES, type, n, width, &job->b, nullptr};
    list[count++] =
        (argument){c.result_name, c.result, OUTPUT, MATRICES, type, n, width, &job->result, c.b ? c.b : c.a};
    list[count++] =
        (argument){"info", c.info, OPTIONAL_OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job->info, nullptr};
    return bind_arguments(context, list, count, &job->batch);
}

static shoal_status run_plan(const shoal_context *context, shoal_type type, cholesky_job *job,
                             cholesky_plan plan) {
    cholesky_form *form = &job->form;
    const i64 width = form->task == FACTOR ? form->n : job->right_hand_sides;
    if (width == 0 && !job->info.data) return SHOAL_OK;
    form->chunk = (int)MAX(MIN(job->right_hand_sides, plan.most_chunk), 1);
    form->a_layout = layout_of(&job->batch, &job->a, form->n, form->n, type_size(type));
    form->result_layout = layout_of(&job->batch, &job->result, form->n, width, type_size(type));
    if (form->task != FACTOR)
        form->b_layout = layout_of(&job->batch, &job->b, form->n, width, type_size(type));
    return (context->gpu ? run_cholesky_on_gpu : run_cholesky_on_cpu)(context, type, job, plan);
}

static column_parts parts_of(cholesky_job *job) {
    return (column_parts){&job->batch, &job->right_hand_sides, {&job->b, &job->result}};
}

static shoal_status run(const shoal_context *context, call c) {
    cholesky_job job = {.conjugate = c.triangle == SHOAL_UPPER};
    TRY(bind_call(context, c, &job));
    if (job.batch.count == 0) return SHOAL_OK;
    if (job.conjugate) transpose_operand(&job.a);
    if (job.conjugate && c.task == FACTOR) transpose_operand(&job.result);
    const cholesky_plan plan =
        plan_cholesky(context, c.a->type, job.form, job.batch.count, job.right_hand_sides);
    const i64 least = ROUND_UP(c.task == SOLVE ? job.form.n / 4 + 1 : 1, (i64)plan.least_shared);
    cholesky_job spans = job;
    spans.info.data = nullptr;
    if (split_columns(parts_of(&job), parts_of(&spans), plan.filling, least))
        TRY(run_plan(context, c.a->type, &spans, plan));
    return run_plan(context, c.a->type, &job, plan);
}

shoal_status shoal_cholesky(shoal_context *context, shoal_triangle triangle, shoal_array a,
                            shoal_array factor, shoal_array info) {
    return reported_by("cholesky",
                       run(context, (call){FACTOR, triangle, "a", "factor", &a, nullptr, &factor, &info}));
}

shoal_status shoal_cho_solve(shoal_context *context, shoal_triangle triangle, shoal_array factor,
                             shoal_array b, shoal_array x, shoal_array info) {
    return reported_by("cho_solve",
                       run(context, (call){SUBSTITUTE, triangle, "factor", "x", &factor, &b, &x, &info}));
}

shoal_status shoal_solve_positive(shoal_context *context, shoal_triangle triangle, shoal_array a,
                                  shoal_array b, shoal_array x, shoal_array info) {
    return reported_by("solve_positive", run(context, (call){SOLVE, triangle, "a", "x", &a, &b, &x, &info}));
}
