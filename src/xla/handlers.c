/* XLA's foreign function interface: how JAX arrays reach Shoal on XLA's own stream and buffers. */
#include <stdio.h>
#include <string.h>

#include "bindings/call.h"
#include "core/error.h"
#include "kernel/base.h"
#include "xla/ffi/api/c_api.h"

static bool spells(const XLA_FFI_ByteSpan *text, const char *word) {
    return text->len == strlen(word) && memcmp(text->ptr, word, text->len) == 0;
}

static const void *attribute(const XLA_FFI_CallFrame *frame, const char *name, XLA_FFI_AttrType type) {
    for (i64 i = 0; i < frame->attrs.size; i++)
        if (frame->attrs.types[i] == type && spells(frame->attrs.names[i], name))
            return frame->attrs.attrs[i];
    return nullptr;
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

static const i64 *integer_attribute(const XLA_FFI_CallFrame *frame, const char *name) {
    const XLA_FFI_Scalar *scalar = attribute(frame, name, XLA_FFI_AttrType_SCALAR);
    return scalar && scalar->dtype == XLA_FFI_DataType_S64 ? scalar->value : nullptr;
}

/* Bit i of `transposed` stands for array i. With `scratch`, one more result follows the operation's own. */
static shoal_status read_call(const XLA_FFI_CallFrame *frame, shoal_call *call, shoal_array *scratch) {
    const XLA_FFI_ByteSpan *name = attribute(frame, "operation", XLA_FFI_AttrType_STRING);
    const XLA_FFI_Array *options = attribute(frame, "options", XLA_FFI_AttrType_ARRAY);
    const i64 *transposed = integer_attribute(frame, "transposed");
    const i64 *has_scratch = integer_attribute(frame, "scratch");
    const i64 inputs = frame->args.size, outputs = frame->rets.size - (has_scratch && *has_scratch);
    if (!name || !options || !transposed || !has_scratch || options->dtype != XLA_FFI_DataType_F64 ||
        options->size * sizeof(double) != sizeof call->option || outputs < 1 ||
        inputs + outputs > MOST_ARRAYS)
        return fail(SHOAL_INVALID_ARGUMENT, "the custom call was not made by Shoal");
    call->operation = shoal_operation_named(name->ptr, name->len);
    memcpy(call->option, options->data, sizeof call->option);
    for (i64 i = 0; i < inputs + outputs; i++) {
        const shoal_array array = array_of(i < inputs ? frame->args.args[i] : frame->rets.rets[i - inputs]);
        call->array[i] = *transposed >> i & 1 ? shoal_transposed(array) : array;
    }
    if (*has_scratch) *scratch = array_of(frame->rets.rets[outputs]);
    return SHOAL_OK;
}

static bool succeeded(const XLA_FFI_CallFrame *frame, XLA_FFI_Error *error) {
    if (error)
        frame->api->XLA_FFI_Error_Destroy(
            &(XLA_FFI_Error_Destroy_Args){XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr, error});
    return !error;
}

/* XLA's allocator would free memory that a captured graph still uses, so scratch is a result of the call.
   A program that was lowered for another GPU may bring too little, and then the stream's pool serves. */
typedef struct {
    shoal_context *context;
    shoal_array bytes;
    bool lent;
} workspace;

static void *allocate(void *state, size_t bytes, void *stream) {
    (void)stream;
    workspace *w = state;
    if (!w->lent && w->bytes.ndim && bytes <= (size_t)(w->bytes.shape[0] * w->bytes.strides[0])) {
        w->lent = true;
        return w->bytes.data;
    }
    void *memory = nullptr;
    return shoal_allocate(w->context, bytes, &memory) == SHOAL_OK ? memory : nullptr;
}

static void release(void *state, void *memory, size_t bytes, void *stream) {
    (void)bytes, (void)stream;
    workspace *w = state;
    if (memory == w->bytes.data)
        w->lent = false;
    else
        shoal_free(w->context, memory);
}

static shoal_status run(const XLA_FFI_CallFrame *frame, shoal_context *context) {
    shoal_call call = {0};
    workspace scratch = {.context = context};
    TRY(read_call(frame, &call, &scratch.bytes));
    TRY(shoal_set_allocator(context, (shoal_allocator){allocate, release, &scratch}));
    return run_call(context, &call);
}

static shoal_status open_gpu_context(XLA_FFI_CallFrame *frame, const char *driver, shoal_context **context) {
    XLA_FFI_DeviceOrdinal_Get_Args device = {XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr, frame->ctx,
                                             0};
    XLA_FFI_Stream_Get_Args stream = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame->ctx, nullptr};
    if (frame->api->struct_size < XLA_FFI_Api_STRUCT_SIZE ||
        !succeeded(frame, frame->api->XLA_FFI_DeviceOrdinal_Get(&device)) ||
        !succeeded(frame, frame->api->XLA_FFI_Stream_Get(&stream)))
        return fail(SHOAL_UNAVAILABLE, "XLA did not give its device and stream");
    char name[32];
    snprintf(name, sizeof name, "%s:%d", driver, device.device_ordinal);
    TRY(shoal_open(name, context));
    return shoal_set_stream(*context, stream.stream);
}

/* XLA asks for this when a handler is registered. */
static bool answered_metadata(const XLA_FFI_CallFrame *frame) {
    if (!frame->extension_start || frame->extension_start->type != XLA_FFI_Extension_Metadata) return false;
    XLA_FFI_Metadata *metadata = ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata;
    metadata->api_version =
        (XLA_FFI_Api_Version){XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR, XLA_FFI_API_MINOR};
    metadata->traits = XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE;
    return true;
}

static XLA_FFI_Error *handle(XLA_FFI_CallFrame *frame, const char *driver) {
    if (answered_metadata(frame)) return nullptr;
    shoal_context *context = nullptr;
    shoal_status status = driver ? open_gpu_context(frame, driver, &context) : shoal_open("cpu", &context);
    if (status == SHOAL_OK) status = run(frame, context);
    shoal_close(context);
    if (status == SHOAL_OK) return nullptr;
    const XLA_FFI_Error_Code code = status == SHOAL_INVALID_ARGUMENT ? XLA_FFI_Error_Code_INVALID_ARGUMENT
                                    : status == SHOAL_OUT_OF_MEMORY  ? XLA_FFI_Error_Code_RESOURCE_EXHAUSTED
                                                                     : XLA_FFI_Error_Code_INTERNAL;
    return frame->api->XLA_FFI_Error_Create(&(XLA_FFI_Error_Create_Args){
        XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, shoal_last_error(), code});
}

#pragma GCC visibility push(default)
XLA_FFI_Error *shoal_xla_cpu(XLA_FFI_CallFrame *frame) { return handle(frame, nullptr); }
XLA_FFI_Error *shoal_xla_cuda(XLA_FFI_CallFrame *frame) { return handle(frame, "cuda"); }
XLA_FFI_Error *shoal_xla_hip(XLA_FFI_CallFrame *frame) { return handle(frame, "hip"); }
#pragma GCC visibility pop
