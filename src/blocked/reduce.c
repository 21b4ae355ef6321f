/* Measured on an H100. */
#include "blocked/reduce.h"

#include "core/array.h"
#include "core/error.h"

enum { THREADS = 512 };

/* The room for a step's vectors, or 0 if they do not fit. */
static int rows_on_chip(const reducer *r) {
    enum { LEAST_ROOM = 256 };
    i64 room = LEAST_ROOM;
    while (room < r->rows) room *= 2;
    return reducing_bytes(THREADS, room, type_size(r->type)) <= r->gpu->shared_bytes ? (int)room : 0;
}

static int vector_bytes(const reducer *r, int threads) {
    return (int)reducing_bytes(threads, rows_on_chip(r), type_size(r->type));
}

/* From column k on, or 0. Looking ahead pays only while a part overflows the cache. */
static int cached_columns(const reducer *r, int k) {
    enum { CACHE_OF_A_PROCESSOR = 248 << 10, BYTES_AT_A_TIME = 128 << 10 };
    const i64 column_bytes = (i64)(r->rows - k) * type_size(r->type);
    const i64 cache = (i64)r->gpu->processors * CACHE_OF_A_PROCESSOR;
    if (r->hermitian || r->n - k <= cache / r->matrices / column_bytes) return 0;
    int columns = 1;
    while (2 * column_bytes * columns <= BYTES_AT_A_TIME && columns < THREADS) columns *= 2;
    return columns;
}

/* How many blocks repay a launch for each step from column k on, or 0 if none do. */
static int blocks_for(const reducer *r, int k) {
    enum { MANY_BLOCKS = 4, LEAST_STRIP = 8 };
    const int most = r->most_blocks, n = r->n - k, warp = r->gpu->warp;
    const i64 least_side = (!r->hermitian          ? 160
                            : r->type == SHOAL_F32 ? 256
                                                   : 192) *
                           (most >= MANY_BLOCKS ? 1LL : 2LL);
    if (most < 2 || n <= REDUCING_PANEL || (i64)(r->rows - k) * n < least_side * least_side) return 0;
    if (!r->hermitian) return MIN(most, CEIL_DIV(n, LEAST_STRIP));
    const i64 tiles =
        tiles_in_triangle(n, warp * 16 / type_size(r->type), THREADS / warp * COLUMNS_OF_A_WARP);
    return (int)CEIL_DIV(tiles, CEIL_DIV(tiles, most));
}

reducer reducer_for(const gpu_device *gpu, shoal_type type, int rows, int n, bool hermitian, i64 matrices) {
    enum { MOST_HERMITIAN_BLOCKS = 48 }; /* since each adds up the sums of all */
    reducer r = {
        gpu, type, rows, n, hermitian, matrices, .most_blocks = (int)MAX(gpu->processors / matrices, 1)};
    if (hermitian) r.most_blocks = MIN(r.most_blocks, MOST_HERMITIAN_BLOCKS);
    const bool spreads = blocks_for(&r, 0);
    r.relay = TAU_COLUMN + 1 + VECTOR_COLUMNS * (spreads && !rows_on_chip(&r) ? r.most_blocks : 1);
    r.further_columns = r.relay + (spreads ? (1 + hermitian) * (RELAYED_SUMS + r.most_blocks) : 0);
    return r;
}

static kernel_spec panel_spec(const blocked_run *run, const reducer *r, const char *file) {
    enum { LARGEST_FOR_FEWER_THREADS = 384 };
    const bool fewer = r->hermitian && r->n <= LARGEST_FOR_FEWER_THREADS && r->matrices > r->gpu->processors;
    const int threads = fewer ? THREADS / 2 : THREADS;
    return (kernel_spec){
        file,
        threads,
        vector_bytes(r, threads),
        blocks_that_fit(128, threads / r->gpu->warp),
        run->part.batch.dims,
        {{"TYPE", (int)r->type}, {"ROWS", rows_on_chip(r)}, {"DOT_LANES", r->hermitian ? 1 : 2}}};
}

/* A Hermitian matrix's step is finished by the launch after its own. */
static shoal_status launch_steps(const blocked_run *run, const reducer *r, const char *file,
                                 reducing_job job) {
    job.relay = r->relay;
    job.cached_columns = cached_columns(r, job.k);
    const kernel_spec spec = {file,
                              THREADS,
                              vector_bytes(r, THREADS),
                              1,
                              run->part.batch.dims,
                              {{"TYPE", (int)r->type},
                               {"ROWS", rows_on_chip(r)},
                               {"DOT_LANES", r->hermitian ? 1 : 4},
                               {"LOOKS_AHEAD", job.cached_columns > 0}}};
    for (job.done = 0; job.done < (r->hermitian ? REDUCING_PANEL + 1 : 2 * REDUCING_PANEL); job.done++)
        TRY(launch(run->context, &spec, &job, run->part.count * job.blocks));
    return SHOAL_OK;
}

shoal_status reduce(const blocked_run *run, const reducer *r, const char *panel_file, const char *step_file,
                    reducing_job job) {
    const kernel_spec spec = panel_spec(run, r, panel_file);
    const blocked_plan plan = plan_of(run, job.rows);
    const operand left = operand_from(job.a, 0, job.n);
    const operand right =
        r->hermitian ? operand_from(left, 0, REDUCING_PANEL) : turned(operand_from(job.a, job.rows, 0));
    for (job.part = run->part; job.k < job.n; job.k += REDUCING_PANEL) {
        const int end = MIN(job.k + REDUCING_PANEL, job.n);
        const picked_operand rest = in_order(operand_from(job.a, end, end));
        job.blocks = blocks_for(r, job.k);
        TRY(job.blocks ? launch_steps(run, r, step_file, job)
                       : launch(run->context, &spec, &job, run->part.count));
        TRY(update(run, plan,
                   (update_job){.d = rest,
                                rest,
                                operand_from(left, end, 0),
                                operand_from(right, end, 0),
                                job.rows - end,
                                job.n - end,
                                2 * REDUCING_PANEL,
                                .lower = r->hermitian},
                   r->hermitian));
    }
    return SHOAL_OK;
}
