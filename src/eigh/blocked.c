/* eigh by tridiagonal form, in a GPU's blocked steps. */
#include "qr/blocked.h"

#include "blocked/ends.h"
#include "blocked/reduce.h"
#include "blocked/route.h"
#include "core/array.h"
#include "core/error.h"
#include "device/memory.h"
#include "divide/divide.h"
#include "eigh/routed_job.h"
#include "eigh/run.h"

typedef struct {
    eigh_job job;
    reducer reducing;
    divider divide;
    operand columns, diagonals,
        merges; /* in scratch. The first has a row for each column of reducing_job's `a` */
    route route;
} blocked_eigh;

static shoal_status take_scaled(const blocked_run *run, const eigh_job *job, operand a, char *diagonals) {
    const int n = job->form.n;
    TRY(copy_regions(run, (copy_job){.to = in_order(a), job->a, n, n, BELOW | DIAGONAL}));
    return scale_matrices(run, (scale_job){.lines = turned(a), diagonals, n, n, true, job->conjugate});
}

static shoal_status run_part(const blocked_run *run, void *state) {
    blocked_eigh *e = state;
    const eigh_job *job = &e->job;
    const batch_part *part = &run->part;
    const int n = job->form.n;
    const operand a = turned(e->columns);
    const divide_job dividing = {job->batch,
                                 job->values,
                                 {job->vectors},
                                 job->info,
                                 n,
                                 part->first,
                                 part->count,
                                 matrix_at(&part->batch, &e->diagonals, part->first),
                                 .merges = matrix_at(&part->batch, &e->merges, part->first)};
    TRY(take_scaled(run, job, a, dividing.diagonals));
    TRY(reduce(run, &e->reducing, "eigh/gpu_reduce_blocked.c", "eigh/gpu_reduce_spread.c",
               (reducing_job){.a = a, dividing.diagonals, .rows = n, n}));
    TRY(launch_divider(run->context, &e->divide, &dividing));
    if (!job->form.vectors) return SHOAL_OK;
    const reflectors h = {operand_from(a, 1, 0), operand_from(a, 0, (i64)n + TAU_COLUMN), n - 1, n - 1};
    TRY(reflect(run, (reflect_job){.h = h, operand_from(job->vectors, 1, 0), .columns = n}));
    return fix_signs(run, (sign_job){.vectors = job->vectors, n, .columns = n});
}

static shoal_status route_one(const blocked_run *run, void *state) {
    const blocked_eigh *e = state;
    const eigh_job *job = &e->job;
    const route *r = &e->route;
    const int n = job->form.n;
    TRY(take_scaled(run, job, r->a, matrix_at(&job->batch, &r->vector, run->part.first)));
    TRY(call_routine(run, r, job->form.vectors ? SYEVD : SYEVD_VALUES));
    if (job->form.vectors) {
        TRY(fix_signs(run, (sign_job){.vectors = r->a, n, .columns = n}));
        TRY(copy_regions(run, (copy_job){.to = in_order(job->vectors), r->a, n, n, WHOLE}));
    }
    return inspect_each(run, "eigh/gpu_routed_values.c", 0,
                        &(routed_eigh){*job, run->part.first, r->vector, r->info});
}

shoal_status run_eigh_blocked(const shoal_context *context, shoal_type type, const eigh_job *job) {
    const i64 n = job->form.n;
    blocked_eigh e = {*job, .divide = divider_for(context->gpu, type, job->form.n, job->batch.dims, false,
                                                  job->form.vectors)};
    const blocked_run whole = whole_run(context, type, &job->batch);
    e.route = (route){1 << (job->form.vectors ? SYEVD : SYEVD_VALUES), job->form.n, .columns = job->form.n};
    bool is_done = false;
    TRY(offer_route(&whole, &e.route, route_one, &e, &is_done));
    if (is_done) return SHOAL_OK;
    const i64 least_bytes = MIN(n * n, LARGE_SCRATCH_CAP) * type_size(type) + e.divide.scratch_bytes;
    e.reducing = reducer_for(context->gpu, type, job->form.n, job->form.n, true,
                             part_within(scratch_cap(n), job->batch.count, least_bytes));
    const room rooms[] = {
        {&e.columns, n + e.reducing.further_columns, MAX(n, 2 * REDUCING_PANEL), type_size(type)},
        {&e.diagonals, 2 * n, 0, type_size(real_type(type))},
        {&e.merges, MAX(e.divide.scratch_bytes, 1), 0, 1}};
    return run_in_parts(context, type, &job->batch, n, rooms, LENGTH(rooms), run_part, &e);
}
