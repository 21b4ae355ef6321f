/* The QR family in a GPU's blocked steps. */
#include "qr/blocked.h"

#include "blocked/route.h"
#include "blocked/shape.h"
#include "core/array.h"
#include "core/error.h"
#include "qr/blocked_job.h"
#include "qr/run.h"

/* `widest` is the most columns that any step of the call has, so that all use one kernel. */
static shoal_status reflect_among(const blocked_run *run, reflect_job job, int widest) {
    if (job.h.count <= 0 || job.columns == 0) return SHOAL_OK;
    const blocked_plan plan = plan_tiles(run, widest, true);
    const operand left = turned(job.c), right = turned(job.h.v);
    const kernel_spec spec =
        tile_spec(run, "qr/gpu_reflect.c", plan, (tile_form){&left, &right, true, !job.adjoint, true});
    job.part = run->part;
    return launch(run->context, &spec, &job, tiles_down(run, plan, job.columns));
}

shoal_status reflect(const blocked_run *run, reflect_job job) { return reflect_among(run, job, job.columns); }

static reflectors some_of(reflectors h, int k, int count) {
    return (reflectors){operand_from(h.v, k, k), operand_from(h.tau, k, 0), h.rows - k, count};
}

static shoal_status factor_panel(const blocked_run *run, reflectors h, int earlier, panel_plan plan) {
    const int slots = plan.slots * PANEL_LANES(plan.width), warps = plan.threads / run->context->gpu->warp;
    const kernel_spec spec = {slots ? "qr/gpu_panel.c" : "qr/gpu_tall_panel.c",
                              plan.threads,
                              reflecting_panel_bytes(warps, plan.width, type_size(run->type)),
                              plan.resident_blocks,
                              run->part.batch.dims,
                              {{"TYPE", (int)run->type}, {"PANEL", plan.width}, {"SLOTS", slots}}};
    const qr_panel job = {run->part, h, earlier};
    return launch(run->context, &spec, &job, run->part.count);
}

/* Applies reflectors `k` to `left` - 1 to the columns from there to `end` - 1, of `columns` in all. */
static shoal_status reflect_later(const blocked_run *run, reflectors h, int k, int left, int end,
                                  int columns) {
    const reflect_job job = {
        .h = some_of(h, k, left - k), operand_from(h.v, k, left), end - left, .adjoint = true};
    return reflect_among(run, job, columns - MIN(h.count, BLOCK_WIDTH(type_size(run->type))));
}

/* Right-looking. A tall matrix has narrower panels than tiles. Those in registers are left-looking among
   themselves. */
shoal_status factor_in_place(const blocked_run *run, reflectors h, int columns) {
    const int most = BLOCK_WIDTH(type_size(run->type));
    for (int first = 0; first < h.count; first += most) {
        const int end = MIN(first + most, h.count);
        const panel_plan panel = plan_panel(run->context->gpu, run->type, h.rows - first, h.count);
        for (int k = first; k < end; k += panel.width) {
            const int width = MIN(panel.width, end - k);
            const int earlier = panel.slots ? k - first : 0;
            TRY(factor_panel(run, some_of(h, k - earlier, earlier + width), earlier, panel));
            if (!panel.slots) TRY(reflect_later(run, h, k, k + width, end, columns));
        }
        TRY(reflect_later(run, h, first, end, columns, columns));
    }
    return SHOAL_OK;
}

typedef struct {
    qr_job job;
    reflectors h; /* in the results or in scratch, with R */
    bool in_scratch;
    route route;
} blocked_qr;

/* A NaN, an Inf or an overflow has reached R. */
static shoal_status give_r(const blocked_run *run, const blocked_qr *qr, operand v) {
    const qr_form form = qr->job.form;
    TRY(mark_non_finite(run, (mark_job){.marked = v, v, qr->h.count, form.columns, DIAGONAL | ABOVE}));
    if (!qr->in_scratch) return SHOAL_OK;
    return copy_regions(run, (copy_job){.to = in_order(qr->job.r),
                                        v,
                                        r_rows(form),
                                        form.columns,
                                        form.task == REFLECTORS ? WHOLE : DIAGONAL | ABOVE});
}

static shoal_status search_given(const blocked_run *run, const qr_job *job, operand v, operand marked) {
    if (job->form.task != Q_FROM_REFLECTORS) return SHOAL_OK;
    const int count = reflector_count(job->form);
    TRY(mark_non_finite(run, (mark_job){.marked = marked, v, job->form.rows, count, BELOW}));
    return mark_non_finite(run, (mark_job){.marked = marked, job->tau, count, 1, WHOLE});
}

static shoal_status inspect(const blocked_run *run, const qr_job *job) {
    return inspect_each(run, "qr/gpu_inspect.c", job->form.task, &(qr_steps){run->part, *job});
}

static shoal_status run_part(const blocked_run *run, void *state) {
    const blocked_qr *qr = state;
    const qr_job *job = &qr->job;
    const qr_form form = job->form;
    const reflectors h = qr->h;
    if (qr->in_scratch || (form.task == REFLECTORS && job->r.data != job->a.data))
        TRY(copy_regions(run, (copy_job){.to = in_order(h.v), job->a, form.rows, form.columns, WHOLE}));
    if (form.task != Q_FROM_REFLECTORS) {
        TRY(factor_in_place(run, h, form.columns));
        TRY(give_r(run, qr, h.v));
    }
    if (forms_q(form)) {
        TRY(copy_regions(
            run, (copy_job){.to = in_order(job->q), job->q, form.rows, form.q_columns, .regions = 0}));
        TRY(reflect(run, (reflect_job){.h = h, job->q, form.q_columns, .identity = true}));
        TRY(search_given(run, job, h.v, job->q));
    }
    return inspect(run, job);
}

/* cuSOLVER promises nothing for a NaN or an Inf, so it is given none. */
static shoal_status route_one(const blocked_run *run, void *state) {
    const blocked_qr *qr = state;
    const qr_job *job = &qr->job;
    const qr_form form = job->form;
    const route *r = &qr->route;
    TRY(copy_regions(run, (copy_job){.to = in_order(r->a), job->a, form.rows, form.columns, WHOLE | FINITE}));
    if (form.task == Q_FROM_REFLECTORS) {
        TRY(copy_regions(run,
                         (copy_job){.to = in_order(r->vector), job->tau, qr->h.count, 1, WHOLE | FINITE}));
    } else {
        TRY(call_routine(run, r, GEQRF));
        TRY(mark_non_finite(run, (mark_job){.marked = r->a, job->a, form.rows, form.columns, WHOLE}));
        TRY(give_r(run, qr, r->a));
    }
    if (form.task == REFLECTORS)
        TRY(copy_regions(run, (copy_job){.to = in_order(job->tau), r->vector, qr->h.count, 1, WHOLE}));
    if (forms_q(form)) {
        TRY(call_routine(run, r, ORGQR));
        TRY(search_given(run, job, job->a, r->a));
        TRY(copy_regions(run, (copy_job){.to = in_order(job->q), r->a, form.rows, form.q_columns, WHOLE}));
    }
    return inspect(run, job);
}

shoal_status run_qr_blocked(const shoal_context *context, shoal_type type, const qr_job *job) {
    const blocked_run whole = whole_run(context, type, &job->batch);
    const qr_form form = job->form;
    const bool is_given = form.task == Q_FROM_REFLECTORS, has_tau = is_given || form.task == REFLECTORS;
    blocked_qr qr = {*job,
                     {is_given ? job->a : job->r, job->tau, form.rows, reflector_count(form)},
                     true,
                     {!is_given << GEQRF | forms_q(form) << ORGQR, form.rows, form.columns,
                      .q_columns = forms_q(form) ? form.q_columns : 0}};
    bool is_done = false;
    TRY(offer_route(&whole, &qr.route, route_one, &qr, &is_done));
    if (is_done) return SHOAL_OK;
    qr.in_scratch =
        is_given ? job->a.data == job->q.data : !has_tau || factor_layout(&whole, &job->r) != ALIGNED;
    const room rooms[] = {
        {qr.in_scratch && form.columns ? &qr.h.v : nullptr, form.rows, form.columns, type_size(type)},
        {has_tau ? nullptr : &qr.h.tau, qr.h.count, 0, type_size(type)}};
    return run_in_parts(context, type, &job->batch, MAX(form.rows, form.columns), rooms, LENGTH(rooms),
                        run_part, &qr);
}
