/* The CUDA driver API, declared by hand so that building needs no toolkit. */
#include <stdio.h>

#include "core/error.h"
#include "device/gpu.h"
#include "device/library.h"
#include "device/memory.h"
#include "device/nvrtc.h"

enum { CUDA_ERROR_OUT_OF_MEMORY = 2 };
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
    CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    CU_MEM_ALLOCATION_TYPE_PINNED = 1,
    CU_MEM_LOCATION_TYPE_DEVICE = 1,
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
};

typedef struct {
    int allocation_type, handle_types, location_type, location_id;
    void *security_attributes;
    unsigned char reserved[64];
} CUmemPoolProps;

/* Handles and device addresses are all pointer-sized, and results and enumerations are ints. */
static struct {
    int (*init)(unsigned flags);
    int (*driver_version)(int *version);
    int (*error_string)(int result, const char **text);
    int (*device_count)(int *count);
    int (*device)(int *device, int ordinal);
    int (*attribute)(int *value, int attribute, int device);
    int (*retain_context)(void **context, int device);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*exchange_capture_mode)(int *mode);
    int (*is_capturing)(void *stream, int *status);
    int (*load_module)(void **module, const void *image);
    int (*unload_module)(void *module);
    int (*function)(void **function, void *module, const char *name);
    int (*set_function_attribute)(void *function, int attribute, int value);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters,
                  void **extra);
    int (*create_pool)(void **pool, const CUmemPoolProps *properties);
    int (*set_pool_attribute)(void *pool, int attribute, void *value);
    int (*allocate)(void **memory, size_t bytes, void *pool, void *stream);
    int (*release)(void *memory, void *stream);
    int (*copy)(void *to, const void *from, size_t bytes, void *stream);
    int (*synchronize)(void *stream);
    int (*pointer_attributes)(unsigned count, int *attributes, void **values, const void *memory);
} cu;

static const library_symbol symbols[] = {
    {"cuInit", &cu.init},
    {"cuDriverGetVersion", &cu.driver_version},
    {"cuGetErrorString", &cu.error_string},
    {"cuDeviceGetCount", &cu.device_count},
    {"cuDeviceGet", &cu.device},
    {"cuDeviceGetAttribute", &cu.attribute},
    {"cuDevicePrimaryCtxRetain", &cu.retain_context},
    {"cuCtxPushCurrent_v2", &cu.push_context},
    {"cuCtxPopCurrent_v2", &cu.pop_context},
    {"cuThreadExchangeStreamCaptureMode", &cu.exchange_capture_mode},
    {"cuStreamIsCapturing", &cu.is_capturing},
    {"cuModuleLoadData", &cu.load_module},
    {"cuModuleUnload", &cu.unload_module},
    {"cuModuleGetFunction", &cu.function},
    {"cuFuncSetAttribute", &cu.set_function_attribute},
    {"cuLaunchKernel", &cu.launch},
    {"cuMemPoolCreate", &cu.create_pool},
    {"cuMemPoolSetAttribute", &cu.set_pool_attribute},
    {"cuMemAllocFromPoolAsync", &cu.allocate},
    {"cuMemFreeAsync", &cu.release},
    {"cuMemcpyAsync", &cu.copy},
    {"cuStreamSynchronize", &cu.synchronize},
    {"cuPointerGetAttributes", &cu.pointer_attributes},
};

static int driver_version; /* 0 until the driver is open */

static shoal_status checked(int result, const char *doing) {
    if (result == 0) return SHOAL_OK;
    const char *text = NULL;
    cu.error_string(result, &text);
    return fail(result == CUDA_ERROR_OUT_OF_MEMORY ? SHOAL_OUT_OF_MEMORY : SHOAL_DEVICE_ERROR,
                "CUDA failed to %s: %s (error %d)", doing, text ? text : "unknown error", result);
}

static shoal_status enter(const gpu_device *gpu) {
    return checked(cu.push_context(gpu->handle), "select the GPU");
}

static shoal_status leave(int result, const char *doing) {
    void *context = NULL;
    cu.pop_context(&context);
    return checked(result, doing);
}

static shoal_status open_driver(void) {
    if (driver_version) return SHOAL_OK;
    if (open_library("libcuda.so.1", symbols, LENGTH(symbols)) != SHOAL_OK)
        return fail(SHOAL_UNAVAILABLE, "the NVIDIA driver is missing (%s)", shoal_last_error());
    if (checked(cu.init(0), "start") != SHOAL_OK) return SHOAL_UNAVAILABLE;
    return checked(cu.driver_version(&driver_version), "give its version");
}

/* Shoal's own pool keeps up to the scratch cap between calls. The default pool would unmap it
   at each wait. */
static int create_pool(gpu_device *gpu) {
    const CUmemPoolProps properties = {.allocation_type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location_type = CU_MEM_LOCATION_TYPE_DEVICE,
                                       .location_id = gpu->ordinal};
    uint64_t kept = SCRATCH_CAP;
    const int result = cu.create_pool(&gpu->pool, &properties);
    return result ? result : cu.set_pool_attribute(gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
}

static shoal_status cuda_open(gpu_device *gpu) {
    TRY(open_driver());
    int count = 0, device = 0, major = 0, minor = 0, most_blocks = 0;
    TRY(checked(cu.device_count(&count), "count the GPUs"));
    if (gpu->ordinal >= count) return fail(SHOAL_UNAVAILABLE, "the number of NVIDIA GPUs is %d", count);
    TRY(checked(cu.device(&device, gpu->ordinal), "find the GPU"));
    const struct {
        int attribute, *value;
    } facts[] = {{CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &most_blocks},
                 {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &gpu->warp},
                 {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->processors},
                 {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
                 {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
                 {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &gpu->shared_bytes}};
    for (int i = 0; i < LENGTH(facts); i++)
        TRY(checked(cu.attribute(facts[i].value, facts[i].attribute, device), "describe the GPU"));
    if (10 * major + minor < 75)
        return fail(SHOAL_UNAVAILABLE, "its compute capability is %d.%d, below 7.5", major, minor);
    snprintf(gpu->target, sizeof gpu->target, "sm_%d%d", major, minor);
    gpu->most_blocks = most_blocks;
    gpu->most_threads = INT64_MAX;

    TRY(checked(cu.retain_context(&gpu->handle, device), "open the GPU"));
    TRY(enter(gpu));
    int mode = CU_STREAM_CAPTURE_MODE_RELAXED; /* a first call may come while a graph is being captured */
    cu.exchange_capture_mode(&mode);
    const int result = create_pool(gpu);
    cu.exchange_capture_mode(&mode);
    return leave(result, "create a memory pool");
}

static shoal_status cuda_describe_compiler(const char **description) {
    return open_nvrtc(driver_version / 1000, description);
}

static shoal_status cuda_load(const gpu_device *gpu, binary code, int shared_bytes, void **function) {
    TRY(enter(gpu));
    void *module = NULL;
    int result = cu.load_module(&module, code.data);
    if (!result) result = cu.function(function, module, "kernel");
    if (!result)
        result = cu.set_function_attribute(*function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           shared_bytes);
    if (result && module) cu.unload_module(module);
    return leave(result, "load a kernel");
}

static shoal_status cuda_launch(const gpu_device *gpu, void *stream, void *function, int blocks, int threads,
                                int shared_bytes, void **parameters) {
    TRY(enter(gpu));
    return leave(cu.launch(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, parameters, NULL),
                 "launch a kernel");
}

static shoal_status cuda_allocate(const gpu_device *gpu, void *stream, size_t bytes, void **memory) {
    TRY(enter(gpu));
    return leave(cu.allocate(memory, bytes, gpu->pool, stream), "allocate");
}

static shoal_status cuda_release(const gpu_device *gpu, void *stream, void *memory) {
    TRY(enter(gpu));
    return leave(cu.release(memory, stream), "free");
}

static shoal_status cuda_copy(const gpu_device *gpu, void *stream, void *to, const void *from, size_t bytes) {
    TRY(enter(gpu));
    return leave(cu.copy(to, from, bytes, stream), "copy");
}

static shoal_status cuda_wait(const gpu_device *gpu, void *stream) {
    TRY(enter(gpu));
    return leave(cu.synchronize(stream), "finish its work");
}

static int cuda_locate(const void *memory) {
    int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = 0, managed = 0, ordinal = 0;
    void *values[] = {&type, &managed, &ordinal};
    if (cu.pointer_attributes(LENGTH(attributes), attributes, values, memory) || type == 0) return ON_HOST;
    return managed || type == CU_MEMORYTYPE_HOST ? ANYWHERE : ordinal;
}

static bool cuda_is_capturing(void *stream) {
    int status = 0;
    return cu.is_capturing(stream, &status) == 0 && status != 0;
}

const gpu_driver cuda_driver = {
    .name = "cuda",
    .open = cuda_open,
    .describe_compiler = cuda_describe_compiler,
    .compile = nvrtc_compile,
    .load = cuda_load,
    .launch = cuda_launch,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .copy = cuda_copy,
    .wait = cuda_wait,
    .locate = cuda_locate,
    .is_capturing = cuda_is_capturing,
};
