/* AMD's GPUs, through the HIP runtime. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "device/compiler.h"
#include "device/hip_api.h"
#include "device/vendor.h"

enum {
    OLDEST_MAJOR = 6,
    NEWEST_MAJOR = 7,
    RELEASES_IN_A_MAJOR = 10000000,
    BARRIER_ANY_BYTES = 256 /* of shared memory, which HIP's __syncthreads_or takes for itself */
};

static int runtime_version; /* 0 until the runtime is open */

static int enter(const gpu_device *gpu, int *previous) {
    const int result = hip.get_device(previous);
    return result ? result : hip.set_device(gpu->ordinal);
}

static void leave(int previous) { hip.set_device(previous); }

static int copy(void *to, const void *from, size_t bytes, void *stream) {
    return hip.copy(to, from, bytes, hipMemcpyDefault, stream);
}

/* HIP keeps a thread's last error, which PyTorch would blame on its own next kernel. */
static void forget_error(void) { hip.take_last_error(); }

static const vendor amd = {"HIP", "AMD", &hip.common, enter, leave, copy, nullptr, forget_error};

static shoal_status open_file(const char *file) {
    return open_library(file, hip_symbols, LENGTH(hip_symbols));
}

/* A runtime that is already loaded comes first: a second would know nothing of its memory and streams. */
static shoal_status find_runtime(void) {
    static const char *const files[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"};
    for (int i = 0; i < LENGTH(files); i++)
        if (is_loaded(files[i])) return open_file(files[i]);
    const char *rocm = secure_getenv("ROCM_PATH");
    for (int i = 0; i < LENGTH(files); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/lib/%s", rocm ? rocm : "/opt/rocm", files[i]);
        if (open_file(path) == SHOAL_OK || open_file(files[i]) == SHOAL_OK) return SHOAL_OK;
    }
    return SHOAL_UNAVAILABLE;
}

static shoal_status open_runtime(void) {
    if (runtime_version) return SHOAL_OK;
    if (find_runtime() != SHOAL_OK)
        return fail(SHOAL_UNAVAILABLE, "HIP %d or %d is missing: install ROCm, or set ROCM_PATH to it (%s)",
                    OLDEST_MAJOR, NEWEST_MAJOR, shoal_last_error());
    int version = 0;
    if (vendor_status(&amd, hip.common.init(0), "start") != SHOAL_OK) return SHOAL_UNAVAILABLE;
    TRY(vendor_status(&amd, hip.common.version(&version), "give its version"));
    const int major = version / RELEASES_IN_A_MAJOR;
    if (major < OLDEST_MAJOR || major > NEWEST_MAJOR)
        return fail(SHOAL_UNAVAILABLE, "the runtime is HIP %d, expected %d or %d", major, OLDEST_MAJOR,
                    NEWEST_MAJOR);
    runtime_version = version;
    return SHOAL_OK;
}

static shoal_status hip_open(gpu_device *gpu) {
    gpu->vendor = &amd;
    TRY(open_runtime());
    TRY(check_ordinal(gpu));
    int most_blocks = 0;
    const device_fact facts[] = {{hipDeviceAttributeMaxGridDimX, &most_blocks},
                                 {hipDeviceAttributeWarpSize, &gpu->warp},
                                 {hipDeviceAttributeMultiprocessorCount, &gpu->processors},
                                 {hipDeviceAttributeMaxSharedMemoryPerBlock, &gpu->shared_bytes}};
    TRY(read_facts(gpu, gpu->ordinal, facts, LENGTH(facts)));
    device_properties properties;
    TRY(vendor_status(&amd, hip.describe_device(&properties, gpu->ordinal), "describe the GPU"));
    snprintf(gpu->target, sizeof gpu->target, "%.*s", (int)sizeof gpu->target - 1, properties.target);
    gpu->shared_bytes -= BARRIER_ANY_BYTES;
    gpu->most_blocks = most_blocks;
    gpu->most_threads = UINT32_MAX; /* the hardware counts a launch's threads in 32 bits */
    return create_pool(gpu);
}

static shoal_status hip_describe_compiler(const char **description) {
    Dl_info runtime = {0};
    if (!dladdr((void *)hip.common.init, &runtime)) return fail(SHOAL_UNAVAILABLE, "HIP's folder is unknown");
    return open_hiprtc(runtime.dli_fname, runtime_version / RELEASES_IN_A_MAJOR,
                       runtime_version % RELEASES_IN_A_MAJOR, description);
}

/* HIP does not promise to copy a kernel's code. */
static shoal_status hip_load(const gpu_device *gpu, binary code, int shared_bytes, loaded_kernel *kernel) {
    const binary kept = {malloc(code.size), code.size};
    if (!kept.data) return fail(SHOAL_OUT_OF_MEMORY, "no memory for a kernel");
    memcpy(kept.data, code.data, code.size);
    const shoal_status status = vendor_load(gpu, kept, shared_bytes, kernel);
    if (status == SHOAL_OK)
        kernel->code = kept.data;
    else
        free(kept.data);
    return status;
}

static int hip_locate(const void *memory) {
    memory_properties properties = {0};
    if (hip.describe_memory(&properties, memory)) { /* as some releases answer for ordinary memory */
        forget_error();
        return ON_HOST;
    }
    if (properties.type == hipMemoryTypeUnregistered) return ON_HOST;
    return properties.type == hipMemoryTypeDevice && !properties.is_managed ? properties.device : ANYWHERE;
}

static bool hip_is_capturing(void *stream) { return vendor_is_capturing(&amd, stream); }

const gpu_driver hip_driver = {
    .name = "hip",
    .open = hip_open,
    .describe_compiler = hip_describe_compiler,
    .compile = hiprtc_compile,
    .load = hip_load,
    .wait_for_all = vendor_wait_for_all,
    .unload = vendor_unload,
    .launch = vendor_launch,
    .allocate = vendor_allocate,
    .release = vendor_release,
    .copy = vendor_copy,
    .wait = vendor_wait,
    .locate = hip_locate,
    .is_capturing = hip_is_capturing,
};
