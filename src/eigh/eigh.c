/* The entry points of eigh and eigvalsh. */
#include "core/arguments.h"
#include "core/error.h"
#include "device/context.h"
#include "eigh/plan.h"
#include "eigh/run.h"

static_assert((int)SHOAL_INFO_NO_CONVERGENCE == NO_CONVERGENCE && (int)SHOAL_EIGH_JACOBI == JACOBI &&
                  (int)SHOAL_EIGH_TRIDIAGONAL == TRIDIAGONAL,
              "kernels use the interface's codes");

enum { DEFAULT_SWEEPS = 60 };

/* `vectors` may be nullptr. */
typedef struct {
    shoal_triangle triangle;
    shoal_eigh_method method;
    double tolerance;
    int most_sweeps;
    const shoal_array *a, *values, *vectors, *info;
} call;

static shoal_status check_options(call c) {
    TRY(check_choice("triangle", (int)c.triangle, SHOAL_LOWER));
    TRY(check_choice("method", (int)c.method, SHOAL_EIGH_TRIDIAGONAL));
    if (!(c.tolerance >= 0 && c.tolerance < 1))
        return fail(SHOAL_INVALID_ARGUMENT, "tolerance is %g, expected at least 0 and below 1", c.tolerance);
    if (c.most_sweeps < 0)
        return fail(SHOAL_INVALID_ARGUMENT, "most_sweeps is %d, expected at least 0", c.most_sweeps);
    if (c.method != SHOAL_EIGH_JACOBI && (c.tolerance > 0 || c.most_sweeps > 0))
        return fail(SHOAL_INVALID_ARGUMENT, "%s is only for SHOAL_EIGH_JACOBI, and must otherwise be 0",
                    c.tolerance > 0 ? "tolerance" : "most_sweeps");
    return SHOAL_OK;
}

static shoal_status bind_call(const shoal_context *context, call c, eigh_job *job) {
    TRY(check_floating_matrices("a", c.a));
    TRY(check_square("a", c.a));
    const shoal_type type = c.a->type;
    const i64 n = trailing_extent(c.a, 1);
    argument list[4];
    int count = 0;
    list[count++] = (argument){"a", c.a, INPUT, MATRICES, type, n, n, &job->a, nullptr};
    list[count++] =
        (argument){"values", c.values, OUTPUT, VECTORS, real_type(type), n, 1, &job->values, nullptr};
    if (c.vectors)
        list[count++] = (argument){"vectors", c.vectors, OUTPUT, MATRICES, type, n, n, &job->vectors, c.a};
    list[count++] =
        (argument){"info", c.info, OPTIONAL_OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job->info, nullptr};
    job->form = (eigh_form){.n = (int)n, .method = (int)c.method, .vectors = c.vectors != nullptr};
    return bind_arguments(context, list, count, &job->batch);
}

static shoal_status run(const shoal_context *context, call c) {
    eigh_job job = {.conjugate = c.triangle == SHOAL_UPPER,
                    .tolerance = c.tolerance,
                    .most_sweeps = c.most_sweeps ? c.most_sweeps : DEFAULT_SWEEPS};
    TRY(check_options(c));
    TRY(bind_call(context, c, &job));
    eigh_form *form = &job.form;
    if (job.batch.count == 0 || (form->n == 0 && !job.info.data)) return SHOAL_OK;
    if (job.conjugate) transpose_operand(&job.a);
    const shoal_type type = c.a->type;
    if (c.method == SHOAL_EIGH_AUTO || form->n == 0) form->method = faster_method(form->n);
    form->a_layout = layout_of(&job.batch, &job.a, form->n, form->n, type_size(type));
    form->values_layout = layout_of(&job.batch, &job.values, form->n, 1, type_size(real_type(type)));
    if (c.vectors)
        form->vectors_layout = layout_of(&job.batch, &job.vectors, form->n, form->n, type_size(type));
    return (context->gpu ? run_eigh_on_gpu : run_eigh_on_cpu)(context, type, &job);
}

shoal_status shoal_eigh(shoal_context *context, shoal_triangle triangle, shoal_eigh_method method,
                        double tolerance, int most_sweeps, shoal_array a, shoal_array values,
                        shoal_array vectors, shoal_array info) {
    const call c = {triangle, method, tolerance, most_sweeps, &a, &values, &vectors, &info};
    return reported_by("eigh", run(context, c));
}

shoal_status shoal_eigvalsh(shoal_context *context, shoal_triangle triangle, shoal_eigh_method method,
                            double tolerance, int most_sweeps, shoal_array a, shoal_array values,
                            shoal_array info) {
    const call c = {triangle, method, tolerance, most_sweeps, &a, &values, nullptr, &info};
    return reported_by("eigvalsh", run(context, c));
}
