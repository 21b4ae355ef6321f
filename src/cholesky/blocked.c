/* The Cholesky family in a GPU's blocked steps. */
#include "blocked/route.h"
#include "cholesky/blocked_job.h"
#include "cholesky/run.h"
#include "core/array.h"
#include "core/error.h"

typedef struct {
    cholesky_steps steps;
    route route;
} blocked_cholesky;

/* Measured on an H100. Its steps wait on one another, so one more block can repay some spills. */
static int factoring_blocks(const blocked_run *run, const kernel_spec *spec, int n) {
    const gpu_device *gpu = run->context->gpu;
    const int blocks = spec->resident_blocks;
    const bool gains = run->type == SHOAL_C64 || (run->type == SHOAL_F32 && n < 256);
    const bool fits = (blocks + 1) * (spec->shared_bytes + 1024) <= gpu->shared_bytes;
    return blocks + (gains && fits && run->part.count > (i64)blocks * gpu->processors);
}

/* For each window: L₁₁ L₁₁ᴴ = A₁₁, L₂₁ L₁₁ᴴ = A₂₁, A₂₂ -= L₂₁ L₂₁ᴴ. */
static shoal_status factor(const blocked_run *run, operand a, operand l, int n, bool clears) {
    const blocked_plan plan = plan_of(run, n);
    for (int k = 0, width = 0; k < n; k += width, a = l) {
        width = MIN(n - k, plan.lone_window);
        const int end = k + width;
        const cholesky_window window = {run->part, operand_from(a, k, k), operand_from(l, k, k), width,
                                        clears && width == n};
        kernel_spec spec = tile_spec(run, "cholesky/gpu_blocked.c", plan,
                                     (tile_form){&window.l, &window.l, .conjugate = true});
        spec.resident_blocks = factoring_blocks(run, &spec, width);
        const operand below = operand_from(l, end, k);
        TRY(launch(run->context, &spec, &window, run->part.count));
        TRY(substitute(
            run, plan,
            (substitute_job){.x = below, window.l, in_order(operand_from(a, end, k)), n - end, .n = width},
            true));
        TRY(update(run, plan,
                   (update_job){.d = in_order(operand_from(l, end, end)),
                                in_order(operand_from(a, end, end)),
                                below,
                                below,
                                n - end,
                                n - end,
                                width,
                                .lower = true},
                   true));
    }
    if (!clears || n <= plan.lone_window) return SHOAL_OK;
    return copy_regions(run, (copy_job){.to = in_order(l), l, n, n, BELOW | DIAGONAL, true});
}

/* X = L⁻ᴴ L⁻¹ B, with conj(L) for L if the job says so. */
static shoal_status solve(const blocked_run *run, const cholesky_job *job, operand l) {
    const operand x = turned(job->result);
    const i64 count = job->right_hand_sides;
    TRY(solve_triangle(run, (substitute_job){.x = x, l, in_order(turned(job->b)), count, .n = job->form.n},
                       job->conjugate));
    return solve_triangle(run,
                          (substitute_job){.x = x, turned(l), in_order(x), count, job->form.n, .upper = true},
                          !job->conjugate);
}

static shoal_status finish(const blocked_run *run, cholesky_steps *steps) {
    const int task = steps->job.form.task;
    steps->part = run->part;
    if (task != FACTOR) TRY(solve(run, &steps->job, steps->l));
    return inspect_each(run, "cholesky/gpu_inspect.c", task, steps);
}

/* What is about to be overwritten cannot be searched later. */
static shoal_status search_in_place(const blocked_run *run, const cholesky_job *job) {
    if (!is_in_place(job)) return SHOAL_OK;
    return mark_non_finite(run,
                           (mark_job){.marked = job->a, job->a, job->form.n, job->form.n, HERMITIAN_PART});
}

static shoal_status run_part(const blocked_run *run, void *state) {
    blocked_cholesky *c = state;
    const cholesky_job *job = &c->steps.job;
    TRY(search_in_place(run, job));
    if (job->form.task != SUBSTITUTE)
        TRY(factor(run, job->a, c->steps.l, job->form.n, job->form.task == FACTOR));
    return finish(run, &c->steps);
}

static shoal_status route_one(const blocked_run *run, void *state) {
    const blocked_cholesky *c = state;
    const cholesky_job *job = &c->steps.job;
    const route *r = &c->route;
    const bool factors = job->form.task == FACTOR;
    cholesky_steps steps = {.job = *job, factors ? job->result : r->a, r->vector, r->info};
    TRY(search_in_place(run, job));
    if (is_in_place(job)) TRY(copy_regions(run, (copy_job){.to = in_order(steps.mark), job->a, 1, 1, WHOLE}));
    TRY(copy_regions(run, (copy_job){.to = in_order(r->a), job->a, r->rows, r->rows, HERMITIAN_PART}));
    TRY(call_routine(run, r, POTRF));
    if (factors)
        TRY(copy_regions(run,
                         (copy_job){.to = in_order(job->result), r->a, r->rows, r->rows, HERMITIAN_PART}));
    return finish(run, &steps);
}

shoal_status run_cholesky_blocked(const shoal_context *context, shoal_type type, const cholesky_job *job) {
    const blocked_run whole = whole_run(context, type, &job->batch);
    const int task = job->form.task, n = job->form.n;
    blocked_cholesky c = {{.job = *job, .l = task == FACTOR ? job->result : job->a, job->a},
                          .route = {1 << POTRF, n, .columns = n}};
    bool is_done = false;
    if (task != SUBSTITUTE) TRY(offer_route(&whole, &c.route, route_one, &c, &is_done));
    if (is_done) return SHOAL_OK;
    const room factors = {task == SOLVE ? &c.steps.l : nullptr, n, n, type_size(type)};
    return run_in_parts(context, type, &job->batch, n, &factors, 1, run_part, &c);
}
