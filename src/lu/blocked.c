/* The LU family in a GPU's blocked steps. */
#include "blocked/rooms.h"
#include "core/array.h"
#include "core/error.h"
#include "lu/blocked_job.h"
#include "lu/run.h"

typedef struct {
    lu_steps steps;
    bool copies_a, copies_result;
    operand spare; /* scratch for a copy of A, and then for an inverse */
} blocked_lu;

static shoal_status factor_panel(const blocked_run *run, const lu_steps *steps, panel_plan plan) {
    const kernel_spec spec = {
        "lu/gpu_panel.c",
        plan.threads,
        panel_bytes(plan.threads / run->context->gpu->warp, plan.width, type_size(run->type)),
        plan.resident_blocks,
        run->part.batch.dims,
        {{"TYPE", (int)run->type}, {"PANEL", plan.width}, {"SLOTS", plan.slots}}};
    return launch(run->context, &spec, steps, run->part.count);
}

/* A's rows never move. They are read in the order that the pivots so far have given them. */
static picked_operand permuted(const lu_steps *steps, operand a, int row, int column) {
    const picked_operand whole = {a, .rows = steps->origins};
    return picked_operand_from(whole, row, column);
}

/* A₂₂ - L₂₁ U₁₂ in columns `k` to `end` - 1, for the window's steps so far. */
static update_job updating(const lu_steps *steps, operand a, int k, int end) {
    const int first = steps->first;
    return (update_job){.d = in_order(operand_from(steps->lu, k, k)),
                        k ? permuted(steps, a, k, k) : in_order(a),
                        operand_from(steps->lu, k, first),
                        turned(operand_from(steps->lu, first, k)),
                        steps->job.form.rows - k,
                        end - k,
                        .depth = k - first};
}

/* The rest of U's rows `k` to `end` - 1, from L₁₁ U₁₂ = A₁₂ transposed. */
static substitute_job finishing_rows(const lu_steps *steps, operand a, int k, int end) {
    const int first = steps->first;
    const picked_operand b = permuted(steps, a, first, end);
    return (substitute_job){.x = turned(operand_from(steps->lu, first, end)),
                            operand_from(steps->lu, first, first),
                            {turned(b.entries), .columns = b.rows},
                            steps->job.form.columns - end,
                            end - first,
                            .unit = true,
                            .solved = k - first};
}

static shoal_status exchange(const blocked_run *run, const lu_steps *steps, exchange_job job, bool undoing) {
    enum { ACROSS = 32 };
    const kernel_spec spec = {"lu/gpu_exchange.c",  EXCHANGE_DOWN * ACROSS,
                              EXCHANGE_BYTES,       4,
                              run->part.batch.dims, {{"TYPE", (int)run->type}, {"UNDOING", undoing}}};
    job.steps = *steps;
    return job.columns ? launch(run->context, &spec, &job, run->part.count * CEIL_DIV(job.columns, ACROSS))
                       : SHOAL_OK;
}

/* A panel's one block exchanges rows only within its window. */
static shoal_status exchange_before_window(const blocked_run *run, const lu_steps *steps, int end) {
    return exchange(run, steps, (exchange_job){.x = steps->lu, steps->first, steps->first, end}, false);
}

/* In Crout's order within a window. */
static shoal_status factor(const blocked_run *run, lu_steps *steps, operand a, blocked_plan plan) {
    const lu_form form = steps->job.form;
    steps->first = 0;
    for (int k = 0; k < step_count(form); k += steps->width) {
        if (k - steps->first >= plan.window) {
            update_job rest = updating(steps, a, k, form.columns);
            rest.d = rest.c;
            TRY(update(run, plan, rest, false));
            TRY(exchange_before_window(run, steps, k));
            steps->first = k;
        }
        const panel_plan panel = plan_panel(run->context->gpu, run->type, form.rows - k, step_count(form));
        steps->k = k;
        steps->width = MIN(panel.width - k % panel.width, step_count(form) - k);
        TRY(update(run, plan, updating(steps, a, k, k + steps->width), false));
        TRY(factor_panel(run, steps, panel));
        TRY(substitute(run, plan, finishing_rows(steps, a, k, k + steps->width), false));
    }
    const int count = step_count(form);
    TRY(exchange_before_window(run, steps, count));
    /* A NaN, an Inf or an overflow has reached the diagonal, unless it is to the right of that. */
    return mark_non_finite(
        run, (mark_job){
                 .marked = steps->lu, operand_from(steps->lu, 0, count), count, form.columns - count, WHOLE});
}

static shoal_status solve(const blocked_run *run, const lu_steps *steps) {
    const lu_job *job = &steps->job;
    const substitution s = job->form.steps;
    substitute_job next = {.x = turned(job->result),
                           steps->lu,
                           in_order(turned(job->b)),
                           job->right_hand_sides,
                           .n = job->form.rows};
    const exchange_job all = {.x = job->result, next.rows, 0, next.n};
    if (next.rows == 0) return SHOAL_OK;
    if (job->form.task == SOLVE && job->b.data != job->result.data) {
        next.b.columns = steps->origins;
    } else if (s.swaps == SWAP_FIRST) {
        if (job->b.data != job->result.data)
            TRY(copy_regions(run, (copy_job){.to = in_order(job->result), job->b, next.n, next.rows, WHOLE}));
        TRY(exchange(run, steps, all, false));
        next.b = in_order(next.x);
    }
    for (int upper = !s.lower; upper <= !!s.upper; upper++, next.b = in_order(next.x)) {
        next.upper = upper;
        next.unit = (upper ? s.upper : s.lower) == UNIT;
        TRY(solve_triangle(run, next, s.conjugate));
    }
    return s.swaps == UNSWAP_LAST ? exchange(run, steps, all, true) : SHOAL_OK;
}

/* Y U = I, then Y = Y L⁻¹ and X = Y P, which makes X A - I small as LAPACK does. */
static shoal_status invert(const blocked_run *run, const lu_steps *steps, operand y) {
    const int n = steps->job.form.rows;
    const operand t = turned(steps->lu);
    TRY(copy_regions(run, (copy_job){.to = in_order(y), y, n, n, .regions = 0}));
    TRY(solve_triangle(run, (substitute_job){.x = y, t, in_order(y), n, n, .staircase = true}, false));
    TRY(solve_triangle(run, (substitute_job){.x = y, t, in_order(y), n, n, .upper = true, .unit = true},
                       false));
    return copy_regions(run,
                        (copy_job){.to = {steps->job.result, .columns = steps->origins}, y, n, n, WHOLE});
}

static shoal_status run_part(const blocked_run *run, void *state) {
    blocked_lu *lu = state;
    lu_steps *steps = &lu->steps;
    const lu_job *job = &steps->job;
    const lu_form form = job->form;
    blocked_plan plan = plan_of(run, MAX(form.rows, form.columns));
    steps->part = run->part;
    if (lu->copies_a)
        TRY(copy_regions(run, (copy_job){.to = in_order(lu->spare), job->a, form.rows, form.columns, WHOLE}));
    else
        plan.window = MOST_ROWS;
    if (form.task != SUBSTITUTE) TRY(factor(run, steps, lu->copies_a ? lu->spare : job->a, plan));
    if (lu->copies_result)
        TRY(copy_regions(run,
                         (copy_job){.to = in_order(job->result), steps->lu, form.rows, form.columns, WHOLE}));
    if (form.task == INVERT) TRY(invert(run, steps, lu->spare));
    if (has_right_hand_sides(form)) TRY(solve(run, steps));
    return inspect_each(run, "lu/gpu_inspect.c", form.task, steps);
}

shoal_status run_lu_blocked(const shoal_context *context, shoal_type type, const lu_job *job) {
    const blocked_run whole = whole_run(context, type, &job->batch);
    const lu_form form = job->form;
    const int size = type_size(type);
    const bool factors = form.task != SUBSTITUTE;
    const bool in_result = form.task == FACTOR && factor_layout(&whole, &job->result) == ALIGNED &&
                           (i64)form.columns * size % 16 == 0 && job->a.data != job->result.data;
    /* Windows update A, and picking rows from columns would waste most of what is read. */
    blocked_lu lu = {{.job = *job, .lu = factors ? job->result : job->a},
                     .copies_a = factors && (step_count(form) > plan_of(&whole, form.rows).window ||
                                             (factor_layout(&whole, &job->a) & COLUMN_MAJOR)),
                     form.task == FACTOR && !in_result};
    const room rooms[] = {
        {factors && !in_result ? &lu.steps.lu : nullptr, form.rows, form.columns, size},
        {lu.copies_a || form.task == INVERT ? &lu.spare : nullptr, form.rows, form.columns, size},
        {factors ? &lu.steps.origins : nullptr, form.rows, 0, sizeof(int)},
        {factors && form.task != FACTOR ? &lu.steps.job.pivots : nullptr, form.rows, 0, sizeof(int)}};
    return run_in_parts(context, type, &job->batch, MAX(form.rows, form.columns), rooms, LENGTH(rooms),
                        run_part, &lu);
}
