#include "random/bind.h"

#include "core/arguments.h"
#include "core/error.h"
#include "device/context.h"
#include "random/run.h"

/* A job's arrays, each with a scalar for every element of the batch. */
typedef struct {
    argument list[7];
    shoal_array views[7];
    int count;
} bindings;

static void add(bindings *b, const char *name, shoal_array view, argument_role role, shoal_type type,
                operand *bound) {
    b->views[b->count] = view;
    b->list[b->count] = (argument){name, &b->views[b->count], role, SCALARS, type, 1, 1, bound, nullptr};
    b->count++;
}

/* Keys are taken a word at a time, with extents of 1 after their own dimensions, up to `dims`. With
   `offset` they have two more words, which are bound to it. */
static shoal_status add_keys(const shoal_context *context, bindings *b, const char *name,
                             const shoal_array *keys, argument_role role, int dims, operand bound[2],
                             operand *offset) {
    const int length = offset ? 4 : 2;
    TRY(check_argument(context,
                       &(argument){name, keys, role, VECTORS, SHOAL_U32, length, 1, nullptr, nullptr}));
    shoal_array words = *keys;
    const int last = keys->ndim - 1;
    i64 word_stride = 0;
    for (int d = 0; d < SHOAL_MAX_DIMS; d++) {
        if (d == last) word_stride = keys->strides[d];
        if (d >= last) words.shape[d] = 1;
    }
    words.ndim = MAX(last, MIN(dims, SHOAL_MAX_DIMS));
    for (int w = 0; w < length; w++) {
        if (!is_empty(keys)) words.data = (u32 *)keys->data + w * word_stride;
        add(b, name, words, role, SHOAL_U32, w < 2 ? &bound[w] : &offset[w - 2]);
    }
    return SHOAL_OK;
}

static void add_parameter(bindings *b, random_parameter given, int which, random_job *job) {
    job->constant[which] = given.constant;
    job->signed_parameter[which] = is_signed_integer(given.type);
    if (!given.array) return;
    job->form.parameter_bytes[which] = type_size(given.type);
    add(b, given.name, *given.array, INPUT, given.type, &job->parameter[which]);
}

/* The last dimension and a key's samples are both runs of trailing dimensions, so one divides the other. */
static i64 line_of(const random_job *job) {
    const int last = job->batch.dims - 1;
    if (job->parameter[0].batch_step[last] || job->parameter[1].batch_step[last]) return 1;
    return MIN(job->batch.extent[last], job->samples);
}

static shoal_status run(const shoal_context *context, shoal_type build, random_job *job) {
    if (job->batch.count == 0) return SHOAL_OK;
    job->one = 1;
    job->line = line_of(job);
    return (context->gpu ? run_random_on_gpu : run_random_on_cpu)(context, build, job);
}

static bool gives_keys(int task) { return task == BLOCKS || task == SPLIT; }

static shoal_type build_of(random_call call) {
    if (gives_keys(call.task)) return SHOAL_C64;
    if (is_complex(call.drawn)) return call.drawn;
    return type_size(call.drawn) == 8 ? SHOAL_F64 : SHOAL_F32;
}

static bool keys_have_offsets(random_call call) {
    const int last = call.key->ndim - 1;
    return call.task != BLOCKS && call.task != FINE_BERNOULLI && last >= 0 && last < SHOAL_MAX_DIMS &&
           call.key->shape[last] == 4;
}

/* fold_in's keys broadcast as any input does. Elsewhere they line up with the result's leading dimensions. */
static shoal_status bind_call(const shoal_context *context, random_call call, random_job *job) {
    const int dims = call.result->ndim - (call.result->ndim > 0 && gives_keys(call.task));
    bindings b = {0};
    TRY(check_context(context));
    TRY(add_keys(context, &b, "key", call.key, INPUT, call.task == BLOCKS ? 0 : dims, job->key,
                 job->form.keys_have_offsets ? job->key_offset : nullptr));
    for (int p = 0; p < 2; p++) add_parameter(&b, call.parameter[p], p, job);
    if (gives_keys(call.task))
        TRY(add_keys(context, &b, "result", call.result, OUTPUT, 0, job->result, nullptr));
    else
        add(&b, "result", *call.result, OUTPUT, call.result->type, &job->result[0]);
    TRY(bind_arguments(context, b.list, b.count, &job->batch));

    job->samples = 1;
    for (int d = MAX(call.key->ndim - 1, 0); call.task != BLOCKS && d < dims; d++)
        job->samples *= call.result->shape[d];
    if (job->samples && (u64)job->samples - 1 > ~call.offset)
        return fail(SHOAL_INVALID_ARGUMENT, "%lld values from offset %llu pass the stream's end at 2^64",
                    job->samples, call.offset);
    return SHOAL_OK;
}

shoal_status run_random(const shoal_context *context, random_call call) {
    const shoal_type type = call.result->type;
    const int format = call.drawn == SHOAL_F16    ? HALF_FORMAT
                       : call.drawn == SHOAL_BF16 ? BFLOAT_FORMAT
                                                  : FULL_FORMAT;
    random_job job = {.offset = call.offset,
                      .signed_result = is_signed_integer(type),
                      .form = {.task = call.task,
                               .format = format,
                               .part_bytes = type_size(real_type(type)),
                               .keys_have_offsets = keys_have_offsets(call)}};
    TRY(bind_call(context, call, &job));
    if (is_complex(type) && job.batch.count) {
        job.result[1] = job.result[0];
        job.result[1].data += job.form.part_bytes;
    }
    return run(context, build_of(call), &job);
}

shoal_status run_threefry(const shoal_context *context, const shoal_array words[6]) {
    static const char *const names[] = {"k0", "k1", "x0", "x1", "y0", "y1"};
    random_job job = {.samples = 1, .form = {BLOCKS, FULL_FORMAT, 4, {4, 4}, false}};
    operand *const pairs[] = {job.key, job.parameter, job.result};
    bindings b = {0};
    for (int i = 0; i < 6; i++)
        add(&b, names[i], words[i], i < 4 ? INPUT : OUTPUT, SHOAL_U32, &pairs[i / 2][i % 2]);
    for (int i = 4; i < 6; i++) b.list[i].may_be = &b.views[i - 2];
    TRY(bind_arguments(context, b.list, b.count, &job.batch));
    return run(context, SHOAL_C64, &job);
}
