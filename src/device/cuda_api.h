/* The rest of the CUDA driver API that cuda.c uses. tests/test_vendor_headers.py checks all of it. */
#pragma once
#include "device/library.h"
#include "device/vendor_api.h"

enum {
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_MEMORYTYPE_HOST = 1,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
};

static struct {
    vendor_api common;
    int (*device)(int *device, int ordinal);
    int (*retain_context)(void **context, int device);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*set_function_attribute)(void *function, int attribute, int value);
    int (*copy)(void *to, const void *from, size_t bytes, void *stream);
    int (*pointer_attributes)(unsigned count, int *attributes, void **values, const void *memory);
} cu;

static const library_symbol cuda_symbols[] = {
    {"cuInit", &cu.common.init},
    {"cuDriverGetVersion", &cu.common.version},
    {"cuGetErrorString", &cu.common.error_string},
    {"cuDeviceGetCount", &cu.common.device_count},
    {"cuDeviceGet", &cu.device},
    {"cuDeviceGetAttribute", &cu.common.attribute},
    {"cuDevicePrimaryCtxRetain", &cu.retain_context},
    {"cuCtxPushCurrent_v2", &cu.push_context},
    {"cuCtxPopCurrent_v2", &cu.pop_context},
    {"cuThreadExchangeStreamCaptureMode", &cu.common.exchange_capture_mode},
    {"cuStreamIsCapturing", &cu.common.is_capturing},
    {"cuModuleLoadData", &cu.common.load_module},
    {"cuModuleUnload", &cu.common.unload_module},
    {"cuModuleGetFunction", &cu.common.function},
    {"cuFuncSetAttribute", &cu.set_function_attribute},
    {"cuLaunchKernel", &cu.common.launch},
    {"cuMemPoolCreate", &cu.common.create_pool},
    {"cuMemPoolSetAttribute", &cu.common.set_pool_attribute},
    {"cuMemAllocFromPoolAsync", &cu.common.allocate},
    {"cuMemFreeAsync", &cu.common.release},
    {"cuMemcpyAsync", &cu.copy},
    {"cuStreamSynchronize", &cu.common.synchronize},
    {"cuCtxSynchronize", &cu.common.synchronize_device},
    {"cuPointerGetAttributes", &cu.pointer_attributes},
};
