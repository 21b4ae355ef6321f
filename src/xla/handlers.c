/* XLA's foreign function interface: how JAX arrays reach Shoal on XLA's own stream and allocator. */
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
    shoal_call c = {0};
    if (!name || !options || options->dtype != XLA_FFI_DataType_F64 ||
        options->size * sizeof(double) != sizeof c.option ||
        frame->args.size + frame->rets.size > MOST_ARRAYS)
        return fail(SHOAL_INVALID_ARGUMENT, "the custom call was not made by Shoal");
    memcpy(c.option, options->data, sizeof c.option);
    for (i64 i = 0; i < frame->args.size; i++) c.array[i] = array_of(frame->args.args[i]);
    for (i64 i = 0; i < frame->rets.size; i++) c.array[frame->args.size + i] = array_of(frame->rets.rets[i]);
    c.operation = shoal_operation_named(name->ptr, name->len);
    return run_call(context, &c);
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
