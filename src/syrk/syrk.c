/* The entry points of syrk and herk, which reduce every case to the lower triangle and no transpose. */
#include "core/arguments.h"
#include "core/error.h"
#include "device/context.h"
#include "syrk/run.h"

typedef struct {
    bool hermitian;
    shoal_triangle triangle;
    shoal_transpose op;
    shoal_complex alpha, beta;
    const shoal_array *a, *c, *result;
} call;

static bool is_zero(shoal_complex z) { return z.real == 0 && z.imaginary == 0; }
static shoal_status check_weight(const char *name, shoal_complex z, shoal_type type) {
    if (z.imaginary == 0 || is_complex(type)) return SHOAL_OK;
    return fail(SHOAL_INVALID_ARGUMENT, "%s has the imaginary part %g, but a has type %s", name, z.imaginary,
                type_name(type));
}

static shoal_status check_options(call c) {
    TRY(check_choice("triangle", (int)c.triangle, SHOAL_BOTH));
    TRY(check_choice("op", (int)c.op, SHOAL_CONJUGATE_TRANSPOSE));
    TRY(check_floating_matrices("a", c.a));
    if (is_complex(c.a->type) && c.op == (c.hermitian ? SHOAL_TRANSPOSE : SHOAL_CONJUGATE_TRANSPOSE))
        return fail(SHOAL_INVALID_ARGUMENT, "op for a complex type is SHOAL_NO_TRANSPOSE or %s",
                    c.hermitian ? "SHOAL_CONJUGATE_TRANSPOSE" : "SHOAL_TRANSPOSE");
    TRY(check_weight("alpha", c.alpha, c.a->type));
    return check_weight("beta", c.beta, c.a->type);
}

static shoal_status bind_call(const shoal_context *context, call c, syrk_job *job) {
    const shoal_type type = c.a->type;
    const i64 rows = trailing_extent(c.a, 2), columns = trailing_extent(c.a, 1);
    const i64 n = c.op == SHOAL_NO_TRANSPOSE ? rows : columns;
    job->n = (int)n;
    job->k = (int)(rows + columns - n);
    argument list[3];
    int count = 0;
    list[count++] = (argument){"a", c.a, INPUT, MATRICES, type, rows, columns, &job->a, nullptr};
    if (!is_zero(c.beta)) list[count++] = (argument){"c", c.c, INPUT, MATRICES, type, n, n, &job->c, nullptr};
    list[count++] = (argument){"result", c.result, OUTPUT, MATRICES, type, n, n, &job->result, c.c};
    return bind_arguments(context, list, count, &job->batch);
}

/* With B = Aᵀ, Aᴴ A is the conjugate of B Bᴴ. So is the transpose of any such product, whose lower triangle
   is the product's upper one. */
static void reduce(call c, syrk_job *job) {
    const bool transposed = c.op != SHOAL_NO_TRANSPOSE, upper = c.triangle == SHOAL_UPPER;
    if (transposed) transpose_operand(&job->a);
    if (upper) transpose_operand(&job->c);
    if (upper) transpose_operand(&job->result);
    if (is_zero(c.alpha)) job->k = 0;
    if (is_zero(c.beta)) job->c = job->result; /* never read, but a valid address */
    if (job->k == 0) {
        job->a = job->result;
        c.alpha = (shoal_complex){0, 0};
    }
    job->conjugate = transposed != upper;
    memcpy(job->alpha, &c.alpha, sizeof job->alpha);
    memcpy(job->beta, &c.beta, sizeof job->beta);
}

static syrk_form form_of(call c, const syrk_job *job) {
    const int size = type_size(c.a->type), n = job->n;
    return (syrk_form){.hermitian = c.hermitian && is_complex(c.a->type),
                       .mirrors = c.triangle == SHOAL_BOTH,
                       .reads_c = !is_zero(c.beta),
                       .a_layout = layout_of(&job->batch, &job->a, n, job->k, size),
                       .c_layout = layout_of(&job->batch, &job->c, n, n, size),
                       .result_layout = layout_of(&job->batch, &job->result, n, n, size)};
}

static shoal_status run(const shoal_context *context, call c) {
    syrk_job job = {0};
    TRY(check_options(c));
    TRY(bind_call(context, c, &job));
    if (is_empty(c.result)) return SHOAL_OK;
    reduce(c, &job);
    job.form = form_of(c, &job);
    return (context->gpu ? run_syrk_on_gpu : run_syrk_on_cpu)(context, c.a->type, &job);
}

shoal_status shoal_syrk(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                        shoal_complex alpha, shoal_complex beta, shoal_array a, shoal_array c,
                        shoal_array result) {
    return reported_by("syrk", run(context, (call){false, triangle, op, alpha, beta, &a, &c, &result}));
}

shoal_status shoal_herk(shoal_context *context, shoal_triangle triangle, shoal_transpose op, double alpha,
                        double beta, shoal_array a, shoal_array c, shoal_array result) {
    const call product = {true, triangle, op, {alpha, 0}, {beta, 0}, &a, &c, &result};
    return reported_by("herk", run(context, product));
}
