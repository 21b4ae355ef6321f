/* Takes a batch through the kernels that the plan names, in parts whose scratch fits the cap. */
#include "blocked/ends.h"
#include "blocked/reduce.h"
#include "blocked/rooms.h"
#include "blocked/spread.h"
#include "core/array.h"
#include "core/error.h"
#include "device/memory.h"
#include "divide/divide.h"
#include "qr/tree.h"
#include "svd/memory.h"
#include "svd/run.h"
#include "svd/stages.h"

enum { MERGES, TALL, REFLECTORS, SIDES, COMPRESSED = SIDES + 2, DIAGONALS = COMPRESSED + 2, UPS, ROOMS };

/* `job` is for the matrices that compressing or triangulating leaves, if the plan has either, and `tall` for
 * the caller's. */
typedef struct {
    const shoal_context *context;
    shoal_type type;
    svd_plan plan;
    svd_job job, tall;
    tree triangulating;
    reducer reducing;
    divider divide;
    i64 most;      /* matrices in a part */
    int alignment; /* ALIGNED if rooms and parts start at multiples of 16 bytes, and otherwise 0 */
    char *rooms[ROOMS];
} pipeline;

static shoal_status launch_stage(const shoal_context *context, stage s, const svd_job *job) {
    return launch(context, &s.spec, job, CEIL_DIV(job->part.count, s.teams));
}

static bool keeps_sides(svd_form form) { return form.task > DECOMPOSE; }

static blocked_run steps_of(const pipeline *p) {
    return (blocked_run){p->context, p->type, {p->job.batch, p->job.part.first, p->job.part.count}, p->most};
}

static shoal_status launch_shared(const pipeline *p, stage s, svd_job job, int blocks) {
    job.part.blocks = blocks;
    return launch(p->context, &s.spec, &job, job.part.count * blocks);
}

/* The caller's job, unless compressing has taken its place. */
static svd_job *outer_job(pipeline *p) { return p->plan.triangulates ? &p->tall : &p->job; }

static i64 tall_row_bytes(const pipeline *p) { return ROUND_UP((i64)p->job.form.n * type_size(p->type), 16); }

static bool reduces_in_steps(const pipeline *p) { return !p->plan.reducing.team_threads; }

static i64 reducing_column_bytes(const pipeline *p) {
    return ROUND_UP(((i64)p->job.form.rows + 2 * (i64)REDUCING_PANEL) * type_size(p->type), 32);
}

/* For one matrix. */
static i64 room_bytes(const pipeline *p, int room) {
    const svd_form form = p->job.form;
    const i64 size = type_size(p->type), n = form.n;
    if (room == COMPRESSED || room == COMPRESSED + 1)
        return p->plan.compressing.threads
                   ? form.rows * (room == COMPRESSED ? n : p->job.right_hand_sides) * size
                   : 0;
    if (room == UPS)
        return p->plan.compressing.threads ? (1 + p->job.right_hand_sides) * type_size(real_type(p->type))
                                           : 0;
    if (p->plan.regime == LANE) return 0;
    if (room == MERGES) /* which first serves the blocked reduction */
        return MAX(p->divide.scratch_bytes,
                   reduces_in_steps(p) ? (n + p->reducing.further_columns) * reducing_column_bytes(p) : 0);
    if (room == TALL) /* which later serves as the outer job's REFLECTORS */
        return p->plan.triangulates ? (p->triangulating.all_rows + REDUCING_ARRAYS) * tall_row_bytes(p) : 0;
    if (room == DIAGONALS) return 2 * n * type_size(real_type(p->type));
    if (room == REFLECTORS) return has_vectors(form) ? reducing_elements(form.rows, n) * size : 0;
    return keeps_sides(form) ? side_rows(p->plan.triangulates ? p->tall.form : form, room - SIDES) * n * size
                             : 0;
}

/* Makes `array` the packed column-major matrices of a room, which starts with the part's first. Gives their
   layout. */
static int keep_in_room(const pipeline *p, int room, int rows, operand *array) {
    const batch_part part = steps_of(p).part;
    const i64 size = type_size(p->type);
    *array = in_scratch(&part, p->rooms[room], size, rows * size, room_bytes(p, room));
    return COLUMN_MAJOR | PACKED | p->alignment;
}

static shoal_status compress(pipeline *p) {
    svd_job *job = &p->job;
    job->form.a_layout = keep_in_room(p, COMPRESSED, job->form.rows, &job->a);
    if (job->right_hand_sides) job->form.b_layout = keep_in_room(p, COMPRESSED + 1, job->form.rows, &job->b);
    p->tall.part = job->part;
    return launch_stage(p->context,
                        compressing_stage(p->context->gpu, p->type, &p->tall, p->plan.compressing), &p->tall);
}

/* Where a side's real vectors go. Teams take them by rows, which is faster, whichever way the side lies. */
static operand real_vectors(const pipeline *p, int side) {
    operand vectors = p->job.sides[side];
    if (p->plan.reflecting[side].threads && (p->job.form.side_layouts[side] & PACKED)) {
        vectors.column_step = type_size(p->type);
        vectors.row_step = side_columns(p->job.form, side) * vectors.column_step;
    }
    return vectors;
}

/* Extends `job`'s side, and applies `h` to its rows from `top`. */
static shoal_status extend_and_reflect(const pipeline *p, const svd_job *job, reflectors h, int top) {
    const blocked_run run = steps_of(p);
    const int side = job->part.side, rows = side_rows(job->form, side),
              columns = side_columns(job->form, side);
    if (rows > job->form.n)
        TRY(launch_shared(p, padding_stage(p->type, job), *job, blocks_to_share(&run, (i64)rows * columns)));
    return reflect(&run, (reflect_job){.h = h, operand_from(job->sides[side], top, 0), .columns = columns});
}

/* W's columns lead, and U's follow them. */
static shoal_status fix_phases(const pipeline *p, const svd_job *job) {
    const svd_form form = job->form;
    if (form.task != DECOMPOSE || form.n == 0) return SHOAL_OK;
    const blocked_run run = steps_of(p);
    const i64 size = type_size(p->type), n = form.n;
    const int side = job->part.side;
    const operand leaders =
        in_scratch(&run.part, job->part.reflectors + (form.rows + (i64)LEADERS) * n * size, size, 0,
                   reducing_elements(form.rows, n) * size);
    return fix_signs(&run, (sign_job){.vectors = job->sides[side],
                                      side_rows(form, side),
                                      side_columns(form, side),
                                      leaders,
                                      form.n,
                                      side == side_of_u(form)});
}

static shoal_status reflect_side(const pipeline *p) {
    const svd_job *job = &p->job;
    const int side = job->part.side, n = job->form.n;
    if (p->plan.reflecting[side].threads)
        return launch_stage(p->context,
                            side_stage(p->context->gpu, p->type, job, side, p->plan.reflecting[side]), job);
    operand reduced;
    keep_in_room(p, REFLECTORS, job->form.rows, &reduced);
    const reflectors h = {operand_from(side == LONG_SIDE ? reduced : turned(reduced), side, 0),
                          operand_from(reduced, (i64)(TAUS + side) * n, n), side_rows(job->form, side) - side,
                          n - side};
    TRY(extend_and_reflect(p, job, h, side));
    return fix_phases(p, job);
}

static operand tall_room(const pipeline *p) {
    const batch_part part = steps_of(p).part;
    return in_scratch(&part, p->rooms[TALL], tall_row_bytes(p), type_size(p->type), room_bytes(p, TALL));
}

/* A = Q R, and the inner job takes R. */
static shoal_status triangulate(pipeline *p) {
    const blocked_run run = steps_of(p);
    const tree *t = &p->triangulating;
    const operand a = tall_room(p);
    p->tall.part = p->job.part;
    p->tall.part.reflectors = p->rooms[TALL];
    p->job.a = top_reflectors(&run, t, a).v;
    TRY(copy_regions(&run, (copy_job){.to = in_order(a), p->tall.a, t->rows, t->n, WHOLE}));
    TRY(scale_matrices(&run, (scale_job){.lines = a, p->rooms[DIAGONALS], t->rows, .length = t->n}));
    return factor_tree(&run, t, a);
}

static shoal_status bidiagonalise(const pipeline *p) {
    const svd_job *job = &p->job;
    const bool triangle = p->plan.triangulates;
    if (!reduces_in_steps(p))
        return launch_stage(p->context,
                            reducing_stage(p->context->gpu, p->type, job, p->plan.reducing, triangle), job);
    const blocked_run run = steps_of(p);
    const int rows = job->form.rows, n = job->form.n;
    const operand a = in_scratch(&run.part, p->rooms[MERGES], type_size(p->type), reducing_column_bytes(p),
                                 room_bytes(p, MERGES));
    TRY(copy_regions(&run,
                     (copy_job){.to = in_order(a), job->a, rows, n, triangle ? DIAGONAL | ABOVE : WHOLE}));
    if (!triangle)
        TRY(scale_matrices(&run, (scale_job){.lines = turned(a), p->rooms[DIAGONALS], n, .length = rows}));
    const reducing_job panels = {
        .a = a, p->rooms[DIAGONALS], has_vectors(job->form) ? p->rooms[REFLECTORS] : nullptr, rows, .n = n};
    return reduce(&run, &p->reducing, "svd/gpu_reduce_blocked.c", "svd/gpu_reduce_spread.c", panels);
}

/* The long side is Q times R's. If the sign rule looks at any of its columns, it has to be applied anew. */
static shoal_status restore_long_side(pipeline *p) {
    svd_job *job = &p->tall;
    job->part.side = LONG_SIDE;
    const blocked_run run = steps_of(p);
    TRY(job->form.long_columns > job->form.n
            ? extend_and_reflect(p, job, top_reflectors(&run, &p->triangulating, tall_room(p)), 0)
            : apply_tree(&run, &p->triangulating, tall_room(p), job->sides[LONG_SIDE]));
    for (int turn = 0; turn < 2 && (job->form.wide || job->form.long_columns > job->form.n); turn++) {
        job->part.side = turn ? side_of_u(job->form) : side_of_w(job->form);
        TRY(fix_phases(p, job));
    }
    return SHOAL_OK;
}

static shoal_status launch_solving(const pipeline *p, svd_job job) {
    enum { LARGEST_UNSPREAD = 128 * 128 };
    const gpu_device *gpu = p->context->gpu;
    const blocked_run run = steps_of(p);
    /* One column leaves no room for the rests. */
    const bool spread = job.form.n > 1 && (i64)job.form.rows * job.form.n > LARGEST_UNSPREAD &&
                        p->most <= gpu->processors; /* which changes bits */
    const stage s = solving_stage(gpu, p->type, &job, spread);
    const int blocks = spread ? blocks_to_share(&run, (i64)job.form.rows * job.form.n) : 1;
    if (!spread || job.form.task == PSEUDO_INVERT) return launch_shared(p, s, job, blocks);
    svd_relay *part = &job.part;
    do { /* even with no right-hand sides, for the rank */
        for (part->phase = PROJECT; part->phase <= SUM_RESIDUALS; part->phase++)
            TRY(launch_shared(p, s, job, part->phase == SUM_RESIDUALS ? 1 : blocks));
        part->chunk_start += solving_width(job.form, s.spec.threads, true);
    } while (part->chunk_start < job.right_hand_sides);
    return SHOAL_OK;
}

static shoal_status solve(const pipeline *p, const svd_job *job) {
    const blocked_run run = steps_of(p);
    const int u = side_of_u(job->form), w = side_of_w(job->form), unknowns = side_rows(job->form, w);
    TRY(launch_solving(p, *job));
    if (!multiplies_in_tiles(job->form)) return SHOAL_OK;
    const update_job product = {.d = in_order(job->form.wide ? job->x : turned(job->x)),
                                .a = job->sides[w],
                                job->sides[u],
                                unknowns,
                                side_rows(job->form, u),
                                .depth = job->form.n};
    return update(&run, plan_of(&run, unknowns), product, true);
}

static shoal_status decompose(pipeline *p) {
    const shoal_context *context = p->context;
    svd_job *job = &p->job, *outer = outer_job(p);
    const svd_form form = job->form;
    if (p->plan.regime == LANE) return launch_stage(context, lane_stage(p->type, job, p->plan), job);
    for (int side = 0; keeps_sides(form) && side < 2; side++) {
        const int layout = keep_in_room(p, SIDES + side, side_rows(outer->form, side), &outer->sides[side]);
        job->sides[side] = outer->sides[side];
        job->form.side_layouts[side] = outer != job && side == LONG_SIDE ? COLUMN_MAJOR : layout;
    }
    const divide_job dividing = {job->batch,
                                 job->values,
                                 {[RIGHT] = real_vectors(p, SHORT_SIDE), [LEFT] = real_vectors(p, LONG_SIDE)},
                                 job->info,
                                 form.n,
                                 job->part.first,
                                 job->part.count,
                                 p->rooms[DIAGONALS],
                                 .merges = p->rooms[MERGES]};
    if (p->plan.triangulates) TRY(triangulate(p));
    TRY(bidiagonalise(p));
    if (form.n > 0) TRY(launch_divider(context, &p->divide, &dividing));
    for (int turn = 0; has_vectors(form) && turn < 2; turn++) {
        job->part.side = turn ? side_of_u(form) : side_of_w(form);
        TRY(reflect_side(p));
    }
    if (p->plan.triangulates && has_vectors(form)) TRY(restore_long_side(p));
    return keeps_sides(form) ? solve(p, outer) : SHOAL_OK;
}

static shoal_status run_parts(pipeline *p, char *scratch) {
    const i64 most = p->most;
    svd_relay *part = &p->job.part;
    for (int room = 0; room < ROOMS; scratch += most * room_bytes(p, room++)) p->rooms[room] = scratch;
    *part = (svd_relay){.compressed = {p->rooms[COMPRESSED], p->rooms[COMPRESSED + 1]},
                        p->rooms[UPS],
                        p->rooms[REFLECTORS],
                        p->rooms[DIAGONALS]};
    for (; part->first < p->job.batch.count; part->first += most) {
        part->count = MIN(most, p->job.batch.count - part->first);
        if (p->plan.compressing.threads) TRY(compress(p));
        TRY(decompose(p));
        if (p->plan.compressing.threads)
            TRY(launch_stage(p->context, rescaling_stage(p->type, &p->job), &p->job));
    }
    return SHOAL_OK;
}

static i64 scratch_of_a_matrix(const pipeline *p) {
    i64 bytes = 0;
    for (int room = 0; room < ROOMS; room++) bytes += room_bytes(p, room);
    return bytes;
}

static i64 cap_of(const pipeline *p) {
    return scratch_cap(p->plan.triangulates ? p->tall.form.rows : p->tall.form.n);
}

/* A multiple of `grain`. In the blocked steps a processor takes one matrix at a time, so all get as many. */
static i64 matrices_in_a_part(const pipeline *p, i64 each, int grain) {
    const i64 cap = cap_of(p), count = p->job.batch.count;
    const i64 wave = ROUND_UP((i64)p->context->gpu->processors, grain), fitting = cap / MAX(each, 1);
    if (p->plan.regime != LANE && reduces_in_steps(p) && wave <= fitting && fitting < count)
        return wave * part_within(cap, CEIL_DIV(count, wave), wave * each);
    return grain * part_within(cap, CEIL_DIV(count, grain), grain * each);
}

shoal_status run_svd_on_gpu(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan) {
    job->part.count = job->batch.count;
    if (plan.regime == LANE && !plan.compressing.threads)
        return launch_stage(context, lane_stage(type, job, plan), job);
    pipeline p = {context,
                  type,
                  plan,
                  *job,
                  *job,
                  .divide = divider_for(context->gpu, type, job->form.n, job->batch.dims, true,
                                        has_vectors(job->form))};
    if (plan.compressing.threads) p.job.form = compressed_form(job->form);
    const svd_form form = job->form;
    if (plan.triangulates) {
        p.job.form = triangle_form(form);
        /* A tree's copies of rows that are mostly padding would pass the cap. */
        p.triangulating = form.long_columns > form.n || form.n * type_size(type) == 4
                              ? stump_for(form.rows, form.n)
                              : tree_for(form.rows, form.n, has_vectors(form));
    }
    /* The reducer's own columns can only make parts smaller. */
    p.reducing = reducer_for(context->gpu, type, p.job.form.rows, p.job.form.n, false,
                             part_within(cap_of(&p), job->batch.count, scratch_of_a_matrix(&p)));
    const i64 each = scratch_of_a_matrix(&p);
    const int grain = each <= (i64)SCRATCH_CAP / 16 ? 4 : 1; /* whole fours are multiples of 16 bytes */
    p.alignment = grain == 4 ? ALIGNED : 0;
    for (int side = 0; side < 2; side++) p.job.form.side_layouts[side] &= ~ALIGNED | p.alignment;
    p.most = matrices_in_a_part(&p, each, grain);
    const i64 bytes = MAX(p.most * each, 16);
    void *scratch = nullptr;
    TRY(acquire_scratch(context, bytes, &scratch));
    const shoal_status status = run_parts(&p, scratch);
    const shoal_status released = release_scratch(context, scratch, bytes);
    return status == SHOAL_OK ? released : status;
}
