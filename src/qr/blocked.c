/* The QR family in a GPU's blocked steps. */
#include "qr/blocked.h"

#include "blocked/rooms.h"
#include "blocked/shape.h"
#include "core/array.h"
#include "core/error.h"
#include "qr/blocked_job.h"
#include "qr/run.h"

/* `widest` is the most columns that any step of the call has, so that all use one kernel. */
static shoal_status reflect_among(const blocked_run *run, reflect_job job, int widest) {
    if (job.h.count <= 0 || job.columns == 0) return SHOAL_OK;
    const blocked_plan plan = plan_blocked(run->context->gpu, run->type, &run->part, widest, true);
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

static shoal_status factor_panel(const blocked_run *run, reflectors h, panel_plan plan) {
    const int slots = plan.slots * plan.width, warps = plan.threads / run->context->gpu->warp;
    const kernel_spec spec = {
        "qr/gpu_panel.c",
        plan.threads,
        reflecting_panel_bytes(plan.slots * plan.threads, warps, plan.width, type_size(run->type)),
        plan.resident_blocks,
        run->part.batch.dims,
        {{"TYPE", (int)run->type}, {"PANEL", plan.width}, {"SLOTS", slots}}};
    const qr_panel job = {run->part, h};
    return launch(run->context, &spec, &job, run->part.count);
}

/* Applies reflectors `k` to `left` - 1 to the columns from there to `end` - 1, of `columns` in all. */
static shoal_status reflect_later(const blocked_run *run, reflectors h, int k, int left, int end,
                                  int columns) {
    const reflect_job job = {
        .h = some_of(h, k, left - k), operand_from(h.v, k, left), end - left, .adjoint = true};
    return reflect_among(run, job, columns - MIN(h.count, BLOCK_WIDTH(type_size(run->type))));
}

/* Right-looking. A tall matrix has narrower panels than tiles, which then wait for several. */
shoal_status factor_in_place(const blocked_run *run, reflectors h, int columns) {
    const int most = BLOCK_WIDTH(type_size(run->type));
    for (int first = 0; first < h.count; first += most) {
        const int end = MIN(first + most, h.count);
        const panel_plan panel = plan_panel(run->context->gpu, run->type, h.rows - first, h.count);
        for (int k = first; k < end; k += panel.width) {
            const int width = MIN(panel.width, end - k);
            TRY(factor_panel(run, some_of(h, k, width), panel));
            TRY(reflect_later(run, h, k, k + width, end, columns));
        }
        TRY(reflect_later(run, h, first, end, columns, columns));
    }
    return SHOAL_OK;
}

static shoal_status run_part(const blocked_run *run, void *state) {
    qr_steps *steps = state;
    const qr_job *job = &steps->job;
    const qr_form form = job->form;
    const reflectors h = steps->h;
    steps->part = run->part;
    if (steps->in_scratch || (form.task == REFLECTORS && job->r.data != job->a.data))
        TRY(copy_regions(run, (copy_job){.to = in_order(h.v), job->a, form.rows, form.columns, WHOLE}));
    if (form.task != Q_FROM_REFLECTORS) {
        TRY(factor_in_place(run, h, form.columns));
        if (steps->in_scratch)
            TRY(copy_regions(run, (copy_job){.to = in_order(job->r),
                                             h.v,
                                             r_rows(form),
                                             form.columns,
                                             form.task == REFLECTORS ? WHOLE : DIAGONAL | ABOVE}));
    }
    if (forms_q(form)) {
        TRY(copy_regions(
            run, (copy_job){.to = in_order(job->q), job->q, form.rows, form.q_columns, .regions = 0}));
        TRY(reflect(run, (reflect_job){.h = h, job->q, form.q_columns, .identity = true}));
    }
    return inspect_each(run, "qr/gpu_inspect.c", form.task, steps);
}

shoal_status run_qr_blocked(const shoal_context *context, shoal_type type, const qr_job *job) {
    const blocked_run whole = {context, type, {job->batch, 0, job->batch.count}};
    const qr_form form = job->form;
    const bool is_given = form.task == Q_FROM_REFLECTORS, has_tau = is_given || form.task == REFLECTORS;
    const bool needs_copy =
        is_given ? job->a.data == job->q.data : !has_tau || factor_layout(&whole, &job->r) != ALIGNED;
    qr_steps steps = {.job = *job,
                      .h = {is_given ? job->a : job->r, job->tau, form.rows, reflector_count(form)},
                      needs_copy};
    const room rooms[] = {
        {needs_copy && form.columns ? &steps.h.v : NULL, form.rows, form.columns, type_size(type)},
        {has_tau ? NULL : &steps.h.tau, steps.h.count, 0, type_size(type)}};
    return run_in_parts(context, type, &job->batch, MAX(form.rows, form.columns), rooms, LENGTH(rooms),
                        run_part, &steps);
}
