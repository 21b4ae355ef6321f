/* The QR family's entry points: each describes its arguments and its job, which then runs like any other. */
#include "core/arguments.h"
#include "core/error.h"
#include "device/context.h"
#include "qr/run.h"

/* A call's arrays. Those that it lacks are nullptr. */
typedef struct {
    int task;
    const shoal_array *a, *tau, *r, *q, *info;
} call;

/* The sizes that a caller chooses: how many reflectors are given, and how many columns of Q are wanted. */
static shoal_status choose_form(call c, qr_form *form) {
    const i64 rows = trailing_extent(c.a, 2), columns = trailing_extent(c.a, 1), most = MIN(rows, columns);
    const i64 wanted = c.q ? trailing_extent(c.q, 1) : most;
    const i64 given = c.task == Q_FROM_REFLECTORS ? trailing_extent(c.tau, 1) : columns;
    if (c.task == Q_AND_R && wanted != most && wanted != rows)
        return fail(SHOAL_INVALID_ARGUMENT, "q has %lld columns, expected %lld (reduced) or %lld (complete)",
                    wanted, most, rows);
    if (c.task == Q_FROM_REFLECTORS && given > most)
        return fail(SHOAL_INVALID_ARGUMENT, "tau has %lld entries, expected at most %lld", given, most);
    if (c.task == Q_FROM_REFLECTORS && (wanted < given || wanted > rows))
        return fail(SHOAL_INVALID_ARGUMENT, "q has %lld columns, expected %lld to %lld", wanted, given, rows);
    *form = (qr_form){.task = c.task, .rows = (int)rows, .columns = (int)given, .q_columns = (int)wanted};
    return SHOAL_OK;
}

static shoal_status bind_call(const shoal_context *context, call c, qr_job *job) {
    const char *name = c.task == Q_FROM_REFLECTORS ? "h" : "a";
    TRY(check_floating_matrices(name, c.a));
    TRY(choose_form(c, &job->form));
    const qr_form form = job->form;
    const shoal_type type = c.a->type;
    const argument tau = {"tau",   c.tau,     c.task == REFLECTORS ? OUTPUT : INPUT,
                          VECTORS, type,      reflector_count(form),
                          1,       &job->tau, nullptr};
    argument list[4];
    int count = 0;
    list[count++] =
        (argument){name, c.a, INPUT, MATRICES, type, form.rows, trailing_extent(c.a, 1), &job->a, nullptr};
    if (c.task == Q_FROM_REFLECTORS) list[count++] = tau;
    if (c.q)
        list[count++] = (argument){"q", c.q, OUTPUT, MATRICES, type, form.rows, form.q_columns, &job->q, c.a};
    if (c.r)
        list[count++] = (argument){c.tau ? "h" : "r", c.r,          OUTPUT,  MATRICES, type,
                                   r_rows(form),      form.columns, &job->r, c.a};
    if (c.task == REFLECTORS) list[count++] = tau;
    list[count++] =
        (argument){"info", c.info, OPTIONAL_OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job->info, nullptr};
    return bind_arguments(context, list, count, &job->batch);
}

static shoal_status run(const shoal_context *context, call c) {
    qr_job job = {0};
    TRY(bind_call(context, c, &job));
    qr_form *form = &job.form;
    if (job.batch.count == 0 || (form->q_columns == 0 && !job.info.data)) return SHOAL_OK;
    if (form->q_columns == 0) form->rows = form->columns = 0; /* nothing to visit, however long one side is */
    const int size = type_size(c.a->type);
    form->a_layout = layout_of(&job.batch, &job.a, form->rows, form->columns, size);
    if (c.tau) form->tau_layout = layout_of(&job.batch, &job.tau, reflector_count(*form), 1, size);
    if (c.r) form->r_layout = layout_of(&job.batch, &job.r, r_rows(*form), form->columns, size);
    if (c.q) form->q_layout = layout_of(&job.batch, &job.q, form->rows, form->q_columns, size);
    return (context->gpu ? run_qr_on_gpu : run_qr_on_cpu)(context, c.a->type, &job);
}

shoal_status shoal_geqrf(shoal_context *context, shoal_array a, shoal_array h, shoal_array tau,
                         shoal_array info) {
    return reported_by("geqrf", run(context, (call){REFLECTORS, &a, .tau = &tau, .r = &h, .info = &info}));
}

shoal_status shoal_orgqr(shoal_context *context, shoal_array h, shoal_array tau, shoal_array q,
                         shoal_array info) {
    return reported_by("orgqr",
                       run(context, (call){Q_FROM_REFLECTORS, &h, .tau = &tau, .q = &q, .info = &info}));
}

shoal_status shoal_qr(shoal_context *context, shoal_array a, shoal_array q, shoal_array r, shoal_array info) {
    return reported_by("qr", run(context, (call){Q_AND_R, &a, .r = &r, .q = &q, .info = &info}));
}

shoal_status shoal_qr_r(shoal_context *context, shoal_array a, shoal_array r, shoal_array info) {
    return reported_by("qr_r", run(context, (call){R_ALONE, &a, .r = &r, .info = &info}));
}
