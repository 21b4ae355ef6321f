#include "blocked/route.h"

#include <stdlib.h>

#include "core/array.h"
#include "core/error.h"
#include "device/cusolver.h"
#include "device/memory.h"

/* Measured on an H100: for each matrix of a batch, the rows from which cuSOLVER is ahead, in the GPU's
   `cusolver_rows`, by the bytes of a real number. syevd gains sooner, but it waits for the GPU, which only a
   huge matrix excuses. */
static const struct {
    int rows[2];
    int most_matrices;
} thresholds[ROUTINES] = {[POTRF] = {{8, 8}, 1},
                          [GEQRF] = {{16, 12}, 32},
                          [ORGQR] = {{8, 8}, 3},
                          [SYEVD] = {{8, 8}, 1},
                          [SYEVD_VALUES] = {{8, 8}, 1}};

static bool is_faster(const blocked_run *whole, const route *r) {
    const i64 unit = whole->context->gpu->cusolver_rows, matrices = whole->part.count;
    const int first = __builtin_ctz(r->routines);
    const i64 least = unit * thresholds[first].rows[type_size(real_type(whole->type)) / 8];
    const bool is_thin = (i64)r->rows * r->columns < 8 * unit * unit;
    return unit && !is_thin && matrices <= MIN(r->rows / least, thresholds[first].most_matrices);
}

static int widest(const route *r) { return MAX(r->columns, r->q_columns); }

/* So that every column starts a line of the cache. */
static i64 leading_of(const route *r) { return ROUND_UP((i64)r->rows, 32); }

static int cuda_type(shoal_type type) {
    static const int types[] = {[SHOAL_F32] = CUDA_R_32F,
                                [SHOAL_F64] = CUDA_R_64F,
                                [SHOAL_C64] = CUDA_C_32F,
                                [SHOAL_C128] = CUDA_C_64F};
    return types[type];
}

/* A call of one routine. Without `a` it only asks for the workspace. */
typedef struct {
    const route *route;
    routine which;
    shoal_type type;
    void *a, *vector, *info, *on_device, *on_host;
    size_t device_bytes, host_bytes;
    const shoal_context *context;
    shoal_status waited;
} request;

static int ask_orgqr(const cusolver_api *api, void *handle, request *q) {
    const route *r = q->route;
    const int kind = (int)q->type - SHOAL_F32, reflectors = MIN(r->rows, r->columns),
              leading = (int)leading_of(r);
    int elements = (int)(q->device_bytes / type_size(q->type));
    if (q->a)
        return api->orgqr[kind](handle, r->rows, r->q_columns, reflectors, q->a, leading, q->vector,
                                q->on_device, elements, q->info);
    const int result = api->orgqr_needs[kind](handle, r->rows, r->q_columns, reflectors, nullptr, leading,
                                              nullptr, &elements);
    q->device_bytes = (size_t)(unsigned)elements * type_size(q->type);
    return result;
}

static int ask(const cusolver_api *api, void *handle, void *state) {
    request *q = state;
    const i64 m = q->route->rows, n = q->route->columns, leading = leading_of(q->route);
    const int t = cuda_type(q->type), real = cuda_type(real_type(q->type)), lower = CUBLAS_FILL_MODE_LOWER;
    const int mode = q->which == SYEVD ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    size_t *device = &q->device_bytes, *host = &q->host_bytes;
    switch (q->which) {
    case POTRF:
        return q->a ? api->potrf(handle, nullptr, lower, n, t, q->a, leading, t, q->on_device, *device,
                                 q->on_host, *host, q->info)
                    : api->potrf_needs(handle, nullptr, lower, n, t, nullptr, leading, t, device, host);
    case GEQRF:
        return q->a ? api->geqrf(handle, nullptr, m, n, t, q->a, leading, t, q->vector, t, q->on_device,
                                 *device, q->on_host, *host, q->info)
                    : api->geqrf_needs(handle, nullptr, m, n, t, nullptr, leading, t, nullptr, t, device,
                                       host);
    case ORGQR: return ask_orgqr(api, handle, q);
    default:
        return q->a ? api->syevd(handle, nullptr, mode, lower, n, t, q->a, leading, real, q->vector, t,
                                 q->on_device, *device, q->on_host, *host, q->info)
                    : api->syevd_needs(handle, nullptr, mode, lower, n, t, nullptr, leading, real, nullptr, t,
                                       device, host);
    }
}

/* Even its 64-bit routines count some elements in 32 bits, and some of them wait for the GPU. */
static bool takes_route(const blocked_run *whole, route *r) {
    enum { MOST_MATRICES_OF_WORKSPACE = 6 };
    const shoal_context *context = whole->context;
    const i64 elements = leading_of(r) * widest(r), size = type_size(whole->type);
    if (!is_faster(whole, r) || elements > INT32_MAX || is_being_captured(context)) return false;
    for (routine which = 0; which < ROUTINES; which++) {
        request q = {r, which, .type = whole->type};
        if (r->routines >> which & 1 && with_cusolver(context, ask, &q) != SHOAL_OK) return false;
        r->device_bytes = MAX(r->device_bytes, q.device_bytes);
        r->host_bytes = MAX(r->host_bytes, q.host_bytes);
    }
    const i64 most = MAX(MOST_MATRICES_OF_WORKSPACE * elements, SCRATCH_CAP / size);
    return r->device_bytes / size <= (size_t)MIN(most, INT32_MAX);
}

typedef struct {
    route *route;
    part_function *function;
    void *state;
} routed;

/* As cudaMalloc's memory is. Which of its kernels cuSOLVER takes, and so the bits, may depend on that. */
enum { ALIGNMENT = 256 };

static void align(const batch_part *part, operand *room) {
    room->data += -(size_t)matrix_at(&part->batch, room, part->first) % ALIGNMENT;
}

static shoal_status run_one(const blocked_run *run, void *state) {
    const routed *each = state;
    align(&run->part, &each->route->workspace);
    align(&run->part, &each->route->a);
    transpose_operand(&each->route->a);
    return each->function(run, each->state);
}

shoal_status offer_route(const blocked_run *whole, route *r, part_function *function, void *state,
                         bool *is_done) {
    *is_done = false;
    if (!takes_route(whole, r)) return SHOAL_OK;
    *is_done =
        !runs_nothing(whole->context); /* since the real call may be captured, and so go the other way */
    const int size = type_size(whole->type);
    const room rooms[] = {{&r->workspace, (i64)r->device_bytes + ALIGNMENT, 0, 1},
                          {&r->a, widest(r) + 2, leading_of(r), size},
                          {&r->vector, 2 * (i64)MIN(r->rows, r->columns), 0, size},
                          {&r->info, 1, 0, sizeof(int)}};
    return run_under_cap(whole, 0, rooms, LENGTH(rooms), run_one, &(routed){r, function, state});
}

/* The host's workspace has to outlive its last use. */
static int ask_and_wait(const cusolver_api *api, void *handle, void *state) {
    request *q = state;
    const int result = ask(api, handle, q);
    if (q->on_host) q->waited = q->context->gpu->driver->wait(q->context->gpu, q->context->stream);
    return result;
}

shoal_status call_routine(const blocked_run *run, const route *r, routine which) {
    const shoal_context *context = run->context;
    const batch_part *part = &run->part;
    if (runs_nothing(context)) return SHOAL_OK;
    request q = {r,
                 which,
                 run->type,
                 matrix_at(&part->batch, &r->a, part->first),
                 matrix_at(&part->batch, &r->vector, part->first),
                 matrix_at(&part->batch, &r->info, part->first),
                 matrix_at(&part->batch, &r->workspace, part->first),
                 r->host_bytes ? malloc(r->host_bytes) : nullptr,
                 r->device_bytes,
                 r->host_bytes,
                 context,
                 SHOAL_OK};
    if (r->host_bytes && !q.on_host)
        return fail(SHOAL_OUT_OF_MEMORY, "no memory for %zu bytes", r->host_bytes);
    const shoal_status status = with_cusolver(context, ask_and_wait, &q);
    free(q.on_host);
    return status == SHOAL_OK ? q.waited : status;
}
