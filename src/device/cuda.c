/* NVIDIA's GPUs, through the CUDA driver. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "device/compiler.h"
#include "device/cuda_api.h"
#include "device/cusolver_symbols.h"
#include "device/vendor.h"

static int driver_version; /* 0 until the driver is open */

static int enter(const gpu_device *gpu, int *previous) {
    return (void)previous, cu.push_context(gpu->handle);
}

static void leave(int previous) {
    (void)previous;
    void *context = nullptr;
    cu.pop_context(&context);
}

static int copy(void *to, const void *from, size_t bytes, void *stream) {
    return cu.copy(to, from, bytes, stream);
}

static int allow_shared_bytes(void *function, int bytes) {
    return cu.set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

static const vendor nvidia = {"CUDA", "NVIDIA", &cu.common, enter, leave, copy, allow_shared_bytes, nullptr};

static shoal_status open_driver(void) {
    if (driver_version) return SHOAL_OK;
    if (open_library("libcuda.so.1", cuda_symbols, LENGTH(cuda_symbols)) != SHOAL_OK)
        return fail(SHOAL_UNAVAILABLE, "the NVIDIA driver is missing (%s)", shoal_last_error());
    if (vendor_status(&nvidia, cu.common.init(0), "start") != SHOAL_OK) return SHOAL_UNAVAILABLE;
    return vendor_status(&nvidia, cu.common.version(&driver_version), "give its version");
}

static shoal_status cuda_open(gpu_device *gpu) {
    gpu->vendor = &nvidia;
    TRY(open_driver());
    TRY(check_ordinal(gpu));
    int device = 0, major = 0, minor = 0, most_blocks = 0;
    TRY(vendor_status(&nvidia, cu.device(&device, gpu->ordinal), "find the GPU"));
    const device_fact facts[] = {{CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &most_blocks},
                                 {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &gpu->warp},
                                 {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->processors},
                                 {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
                                 {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
                                 {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &gpu->shared_bytes}};
    TRY(read_facts(gpu, device, facts, LENGTH(facts)));
    if (10 * major + minor < 75)
        return fail(SHOAL_UNAVAILABLE, "its compute capability is %d.%d, below 7.5", major, minor);
    snprintf(gpu->target, sizeof gpu->target, "sm_%d%d", major, minor);
    gpu->most_blocks = most_blocks;
    gpu->most_threads = INT64_MAX;
    const char *routing = getenv("SHOAL_CUSOLVER");
    gpu->cusolver_rows = routing && strcmp(routing, "0") == 0 ? 0 : 128;
    TRY(vendor_status(&nvidia, cu.retain_context(&gpu->handle, device), "open the GPU"));
    return create_pool(gpu);
}

static shoal_status cuda_describe_compiler(const char **description) {
    return open_nvrtc(driver_version / 1000, description);
}

static int cuda_locate(const void *memory) {
    int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = 0, managed = 0, ordinal = 0;
    void *values[] = {&type, &managed, &ordinal};
    if (cu.pointer_attributes(LENGTH(attributes), attributes, values, memory) || type == 0) return ON_HOST;
    return managed || type == CU_MEMORYTYPE_HOST ? ANYWHERE : ordinal;
}

static bool cuda_is_capturing(void *stream) { return vendor_is_capturing(&nvidia, stream); }

static bool has_cusolver;

/* Its version is one less than CUDA's. */
static void look_for_cusolver(void) {
    enum { OLDEST = 11 };
    for (int version = driver_version / 1000 - 1; !has_cusolver && version >= OLDEST; version--)
        has_cusolver = open_cuda_library("cusolver", version, cusolver_symbols, LENGTH(cusolver_symbols));
}

static const cusolver_api *open_cusolver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_cusolver);
    return has_cusolver ? &cusolver : nullptr;
}

const gpu_driver cuda_driver = {
    .name = "cuda",
    .open = cuda_open,
    .describe_compiler = cuda_describe_compiler,
    .compile = nvrtc_compile,
    .load = vendor_load,
    .wait_for_all = vendor_wait_for_all,
    .unload = vendor_unload,
    .launch = vendor_launch,
    .allocate = vendor_allocate,
    .release = vendor_release,
    .copy = vendor_copy,
    .wait = vendor_wait,
    .locate = cuda_locate,
    .is_capturing = cuda_is_capturing,
    .open_cusolver = open_cusolver,
    .visit = vendor_visit,
};
