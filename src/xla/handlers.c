/* XLA's foreign function interface: how JAX arrays reach Shoal on XLA's own stream and allocator. */
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "kernel/base.h"
#include "xla/ffi/api/c_api.h"

enum { MOST_OPTIONS = 4, MOST_ARRAYS = 8 };

/* An operation's arguments in the order of shoal.h: its options, its inputs, then its outputs. */
typedef struct {
    shoal_context *context;
    shoal_complex option[MOST_OPTIONS]; /* the widest kind, which holds the others exactly */
    shoal_array array[MOST_ARRAYS];
} call;

static int integer(const call *c, int index) { return (int)c->option[index].real; }

/* A double cannot hold 64 bits, so they come as a high and a low word. */
static uint64_t wide(const call *c, int index) {
    return (uint64_t)c->option[index].real << 32 | (uint64_t)c->option[index].imaginary;
}

static shoal_status lu_factor(const call *c) {
    return shoal_lu_factor(c->context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status pivots_to_permutation(const call *c) {
    return shoal_pivots_to_permutation(c->context, c->array[0], c->array[1]);
}
static shoal_status lu_solve(const call *c) {
    return shoal_lu_solve(c->context, integer(c, 0), c->array[0], c->array[1], c->array[2], c->array[3],
                          c->array[4]);
}
static shoal_status solve_triangular(const call *c) {
    return shoal_solve_triangular(c->context, integer(c, 0), integer(c, 1), integer(c, 2), c->array[0],
                                  c->array[1], c->array[2], c->array[3]);
}
static shoal_status solve(const call *c) {
    return shoal_solve(c->context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status inv(const call *c) {
    return shoal_inv(c->context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status det(const call *c) {
    return shoal_det(c->context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status slogdet(const call *c) {
    return shoal_slogdet(c->context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status cholesky(const call *c) {
    return shoal_cholesky(c->context, integer(c, 0), c->array[0], c->array[1], c->array[2]);
}
static shoal_status cho_solve(const call *c) {
    return shoal_cho_solve(c->context, integer(c, 0), c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status solve_positive(const call *c) {
    return shoal_solve_positive(c->context, integer(c, 0), c->array[0], c->array[1], c->array[2],
                                c->array[3]);
}
static shoal_status geqrf(const call *c) {
    return shoal_geqrf(c->context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status orgqr(const call *c) {
    return shoal_orgqr(c->context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status qr(const call *c) {
    return shoal_qr(c->context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status qr_r(const call *c) {
    return shoal_qr_r(c->context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status eigh(const call *c) {
    return shoal_eigh(c->context, integer(c, 0), integer(c, 1), c->option[2].real, integer(c, 3), c->array[0],
                      c->array[1], c->array[2], c->array[3]);
}
static shoal_status eigvalsh(const call *c) {
    return shoal_eigvalsh(c->context, integer(c, 0), integer(c, 1), c->option[2].real, integer(c, 3),
                          c->array[0], c->array[1], c->array[2]);
}
static shoal_status svd(const call *c) {
    return shoal_svd(c->context, c->array[0], c->array[1], c->array[2], c->array[3], c->array[4]);
}
static shoal_status svdvals(const call *c) {
    return shoal_svdvals(c->context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status pinv(const call *c) {
    return shoal_pinv(c->context, c->option[0].real, c->array[0], c->array[1], c->array[2]);
}
static shoal_status lstsq(const call *c) {
    const shoal_array *x = c->array;
    return shoal_lstsq(c->context, c->option[0].real, x[0], x[1], x[2], x[3], x[4], x[5], x[6]);
}
static shoal_status syrk(const call *c) {
    return shoal_syrk(c->context, integer(c, 0), integer(c, 1), c->option[2], c->option[3], c->array[0],
                      c->array[1], c->array[2]);
}
static shoal_status herk(const call *c) {
    return shoal_herk(c->context, integer(c, 0), integer(c, 1), c->option[2].real, c->option[3].real,
                      c->array[0], c->array[1], c->array[2]);
}

static shoal_status threefry2x32(const call *c) {
    return shoal_threefry2x32(c->context, c->array[0], c->array[1], c->array[2], c->array[3], c->array[4],
                              c->array[5]);
}
static shoal_status random_split(const call *c) {
    return shoal_random_split(c->context, wide(c, 0), c->array[0], c->array[1]);
}
static shoal_status random_fold_in(const call *c) {
    return shoal_random_fold_in(c->context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status random_bits(const call *c) {
    return shoal_random_bits(c->context, wide(c, 0), c->array[0], c->array[1]);
}
static shoal_status random_uniform(const call *c) {
    return shoal_random_uniform(c->context, wide(c, 0), c->option[1].real, c->option[2].real, c->array[0],
                                c->array[1]);
}
static shoal_status random_uniform_each(const call *c) {
    return shoal_random_uniform_each(c->context, wide(c, 0), c->array[0], c->array[1], c->array[2],
                                     c->array[3]);
}
static shoal_status random_normal(const call *c) {
    return shoal_random_normal(c->context, wide(c, 0), c->array[0], c->array[1]);
}
static shoal_status random_bernoulli(const call *c) {
    return shoal_random_bernoulli(c->context, wide(c, 0), integer(c, 1), integer(c, 2), c->option[3].real,
                                  c->array[0], c->array[1]);
}
static shoal_status random_bernoulli_each(const call *c) {
    return shoal_random_bernoulli_each(c->context, wide(c, 0), integer(c, 1), c->array[0], c->array[1],
                                       c->array[2]);
}
static shoal_status random_randint(const call *c) {
    return shoal_random_randint(c->context, wide(c, 0), (int64_t)wide(c, 1), (int64_t)wide(c, 2), c->array[0],
                                c->array[1]);
}
static shoal_status random_randint_each(const call *c) {
    return shoal_random_randint_each(c->context, wide(c, 0), c->array[0], c->array[1], c->array[2],
                                     c->array[3]);
}

static shoal_status vbe_offsets(const call *c) {
    const shoal_array *x = c->array;
    return shoal_vbe_offsets(c->context, x[0], x[1], x[2], x[3], x[4], x[5], x[6]);
}
static shoal_status generate_vbe_metadata(const call *c) {
    const shoal_array *x = c->array;
    return shoal_generate_vbe_metadata(c->context, integer(c, 0), integer(c, 1), integer(c, 2), x[0], x[1],
                                       x[2], x[3], x[4], x[5], x[6], x[7]);
}

static const struct {
    const char *name;
    shoal_status (*run)(const call *);
} operations[] = {{"lu_factor", lu_factor},
                  {"pivots_to_permutation", pivots_to_permutation},
                  {"lu_solve", lu_solve},
                  {"solve_triangular", solve_triangular},
                  {"solve", solve},
                  {"inv", inv},
                  {"det", det},
                  {"slogdet", slogdet},
                  {"cholesky", cholesky},
                  {"cho_solve", cho_solve},
                  {"solve_positive", solve_positive},
                  {"geqrf", geqrf},
                  {"orgqr", orgqr},
                  {"qr", qr},
                  {"qr_r", qr_r},
                  {"eigh", eigh},
                  {"eigvalsh", eigvalsh},
                  {"svd", svd},
                  {"svdvals", svdvals},
                  {"pinv", pinv},
                  {"lstsq", lstsq},
                  {"syrk", syrk},
                  {"herk", herk},
                  {"threefry2x32", threefry2x32},
                  {"random_split", random_split},
                  {"random_fold_in", random_fold_in},
                  {"random_bits", random_bits},
                  {"random_uniform", random_uniform},
                  {"random_uniform_each", random_uniform_each},
                  {"random_normal", random_normal},
                  {"random_bernoulli", random_bernoulli},
                  {"random_bernoulli_each", random_bernoulli_each},
                  {"random_randint", random_randint},
                  {"random_randint_each", random_randint_each},
                  {"vbe_offsets", vbe_offsets},
                  {"generate_vbe_metadata", generate_vbe_metadata}};

static bool spells(const XLA_FFI_ByteSpan *text, const char *word) {
    return text->len == strlen(word) && memcmp(text->ptr, word, text->len) == 0;
}

static const void *attribute(const XLA_FFI_CallFrame *frame, const char *name, XLA_FFI_AttrType type) {
    for (i64 i = 0; i < frame->attrs.size; i++)
        if (frame->attrs.types[i] == type && spells(frame->attrs.names[i], name))
            return frame->attrs.attrs[i];
    return NULL;
}

static shoal_type type_of(XLA_FFI_DataType type) {
    switch (type) {
    case XLA_FFI_DataType_F32: return SHOAL_F32;
    case XLA_FFI_DataType_F64: return SHOAL_F64;
    case XLA_FFI_DataType_C64: return SHOAL_C64;
    case XLA_FFI_DataType_C128: return SHOAL_C128;
    case XLA_FFI_DataType_S32: return SHOAL_I32;
    case XLA_FFI_DataType_S64: return SHOAL_I64;
    case XLA_FFI_DataType_S8: return SHOAL_I8;
    case XLA_FFI_DataType_S16: return SHOAL_I16;
    case XLA_FFI_DataType_U8: return SHOAL_U8;
    case XLA_FFI_DataType_U16: return SHOAL_U16;
    case XLA_FFI_DataType_U32: return SHOAL_U32;
    case XLA_FFI_DataType_U64: return SHOAL_U64;
    case XLA_FFI_DataType_F16: return SHOAL_F16;
    case XLA_FFI_DataType_BF16: return SHOAL_BF16;
    case XLA_FFI_DataType_PRED: return SHOAL_BOOL;
    default: return SHOAL_NO_TYPE;
    }
}

/* Buffers are packed and row-major. The operation refuses one with too many dimensions. */
static shoal_array array_of(const XLA_FFI_Buffer *buffer) {
    shoal_array array = {.data = buffer->data, .type = type_of(buffer->dtype), .ndim = (int32_t)buffer->rank};
    i64 stride = 1;
    for (int d = MIN(array.ndim, SHOAL_MAX_DIMS) - 1; d >= 0; stride *= array.shape[d--]) {
        array.shape[d] = buffer->dims[d];
        array.strides[d] = stride;
    }
    return array;
}

static shoal_status run(const XLA_FFI_CallFrame *frame, shoal_context *context) {
    const XLA_FFI_ByteSpan *name = attribute(frame, "operation", XLA_FFI_AttrType_STRING);
    const XLA_FFI_Array *options = attribute(frame, "options", XLA_FFI_AttrType_ARRAY);
    call c = {.context = context};
    if (!name || !options || options->dtype != XLA_FFI_DataType_F64 ||
        options->size * sizeof(double) != sizeof c.option ||
        frame->args.size + frame->rets.size > MOST_ARRAYS)
        return fail(SHOAL_INVALID_ARGUMENT, "the custom call was not made by Shoal");
    memcpy(c.option, options->data, sizeof c.option);
    for (i64 i = 0; i < frame->args.size; i++) c.array[i] = array_of(frame->args.args[i]);
    for (i64 i = 0; i < frame->rets.size; i++) c.array[frame->args.size + i] = array_of(frame->rets.rets[i]);
    for (int i = 0; i < LENGTH(operations); i++)
        if (spells(name, operations[i].name)) return operations[i].run(&c);
    return fail(SHOAL_INVALID_ARGUMENT, "the custom call names no operation of Shoal");
}

static bool succeeded(const XLA_FFI_CallFrame *frame, XLA_FFI_Error *error) {
    if (error)
        frame->api->XLA_FFI_Error_Destroy(
            &(XLA_FFI_Error_Destroy_Args){XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, NULL, error});
    return !error;
}

static void *allocate(void *state, size_t bytes, void *stream) {
    (void)stream;
    const XLA_FFI_CallFrame *frame = state;
    XLA_FFI_DeviceMemory_Allocate_Args request = {
        XLA_FFI_DeviceMemory_Allocate_Args_STRUCT_SIZE, NULL, frame->ctx, bytes, 16, NULL};
    return succeeded(frame, frame->api->XLA_FFI_DeviceMemory_Allocate(&request)) ? request.data : NULL;
}

static void release(void *state, void *memory, size_t bytes, void *stream) {
    (void)stream;
    const XLA_FFI_CallFrame *frame = state;
    XLA_FFI_DeviceMemory_Free_Args request = {XLA_FFI_DeviceMemory_Free_Args_STRUCT_SIZE, NULL, frame->ctx,
                                              bytes, memory};
    succeeded(frame, frame->api->XLA_FFI_DeviceMemory_Free(&request));
}

static shoal_status open_gpu_context(XLA_FFI_CallFrame *frame, const char *driver, shoal_context **context) {
    XLA_FFI_DeviceOrdinal_Get_Args device = {XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, NULL, frame->ctx, 0};
    XLA_FFI_Stream_Get_Args stream = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, NULL, frame->ctx, NULL};
    if (frame->api->struct_size < XLA_FFI_Api_STRUCT_SIZE ||
        !succeeded(frame, frame->api->XLA_FFI_DeviceOrdinal_Get(&device)) ||
        !succeeded(frame, frame->api->XLA_FFI_Stream_Get(&stream)))
        return fail(SHOAL_UNAVAILABLE, "XLA did not give its device and stream");
    char name[32];
    snprintf(name, sizeof name, "%s:%d", driver, device.device_ordinal);
    TRY(shoal_open(name, context));
    TRY(shoal_set_stream(*context, stream.stream));
    return shoal_set_allocator(*context, (shoal_allocator){allocate, release, frame});
}

/* XLA asks for this when a handler is registered. */
static bool answered_metadata(const XLA_FFI_CallFrame *frame) {
    if (!frame->extension_start || frame->extension_start->type != XLA_FFI_Extension_Metadata) return false;
    XLA_FFI_Metadata *metadata = ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata;
    metadata->api_version =
        (XLA_FFI_Api_Version){XLA_FFI_Api_Version_STRUCT_SIZE, NULL, XLA_FFI_API_MAJOR, XLA_FFI_API_MINOR};
    metadata->traits = 0;
    return true;
}

static XLA_FFI_Error *handle(XLA_FFI_CallFrame *frame, const char *driver) {
    if (answered_metadata(frame)) return NULL;
    shoal_context *context = NULL;
    shoal_status status = driver ? open_gpu_context(frame, driver, &context) : shoal_open("cpu", &context);
    if (status == SHOAL_OK) status = run(frame, context);
    shoal_close(context);
    if (status == SHOAL_OK) return NULL;
    const XLA_FFI_Error_Code code = status == SHOAL_INVALID_ARGUMENT ? XLA_FFI_Error_Code_INVALID_ARGUMENT
                                    : status == SHOAL_OUT_OF_MEMORY  ? XLA_FFI_Error_Code_RESOURCE_EXHAUSTED
                                                                     : XLA_FFI_Error_Code_INTERNAL;
    return frame->api->XLA_FFI_Error_Create(
        &(XLA_FFI_Error_Create_Args){XLA_FFI_Error_Create_Args_STRUCT_SIZE, NULL, shoal_last_error(), code});
}

#pragma GCC visibility push(default)
XLA_FFI_Error *shoal_xla_cpu(XLA_FFI_CallFrame *frame) { return handle(frame, NULL); }
XLA_FFI_Error *shoal_xla_cuda(XLA_FFI_CallFrame *frame) { return handle(frame, "cuda"); }
XLA_FFI_Error *shoal_xla_hip(XLA_FFI_CallFrame *frame) { return handle(frame, "hip"); }
#pragma GCC visibility pop
