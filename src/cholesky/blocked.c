/* The Cholesky family in a GPU's blocked steps. */
#include "blocked/rooms.h"
#include "cholesky/blocked_job.h"
#include "cholesky/run.h"
#include "core/array.h"
#include "core/error.h"

static const char *const inspector = "cholesky/gpu_inspect.c";

/* For each window: L₁₁ L₁₁ᴴ = A₁₁, L₂₁ L₁₁ᴴ = A₂₁, A₂₂ -= L₂₁ L₂₁ᴴ. */
static shoal_status factor(const blocked_run *run, operand a, operand l, int n, bool clears) {
    const blocked_plan plan = plan_of(run, n);
    for (int k = 0, width = 0; k < n; k += width, a = l) {
        width = MIN(n - k, plan.window);
        const int end = k + width;
        const cholesky_window window = {run->part, operand_from(a, k, k), operand_from(l, k, k), width,
                                        clears && width == n};
        const kernel_spec spec = tile_spec(run, "cholesky/gpu_blocked.c", plan,
                                           (tile_form){&window.l, &window.l, .conjugate = true});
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
    if (!clears || n <= plan.window) return SHOAL_OK;
    return copy_regions(run, (copy_job){.to = in_order(l), l, n, n, BELOW | DIAGONAL});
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

static shoal_status run_part(const blocked_run *run, void *state) {
    cholesky_steps *steps = state;
    const cholesky_job *job = &steps->job;
    const int task = job->form.task;
    steps->part = run->part;
    if (task == FACTOR && job->a.data == steps->l.data)
        TRY(inspect_each(run, inspector, SEARCH_IN_PLACE, steps));
    if (task != SUBSTITUTE) TRY(factor(run, job->a, steps->l, job->form.n, task == FACTOR));
    if (task != FACTOR) TRY(solve(run, job, steps->l));
    return inspect_each(run, inspector, task, steps);
}

shoal_status run_cholesky_blocked(const shoal_context *context, shoal_type type, const cholesky_job *job) {
    const int task = job->form.task, n = job->form.n;
    cholesky_steps steps = {.job = *job, .l = task == FACTOR ? job->result : job->a};
    const room factors = {task == SOLVE ? &steps.l : NULL, n, n, type_size(type)};
    return run_in_parts(context, type, &job->batch, n, &factors, 1, run_part, &steps);
}
