#include "device/vendor.h"

#include "core/error.h"
#include "device/memory.h"

static bool succeeded(const vendor *v, int result) {
    if (result && v->forget_error) v->forget_error();
    return result == 0;
}

shoal_status vendor_status(const vendor *v, int result, const char *doing) {
    if (succeeded(v, result)) return SHOAL_OK;
    const char *text = nullptr;
    v->api->error_string(result, &text);
    return fail(result == VENDOR_OUT_OF_MEMORY ? SHOAL_OUT_OF_MEMORY : SHOAL_DEVICE_ERROR,
                "%s failed to %s: %s (error %d)", v->name, doing, text ? text : "unknown error", result);
}

/* A time during which a GPU is the thread's device. */
typedef struct {
    const vendor *vendor;
    const vendor_api *api;
    int previous;
} visit;

static shoal_status enter(const gpu_device *gpu, visit *on) {
    *on = (visit){gpu->vendor, gpu->vendor->api, 0};
    return vendor_status(on->vendor, on->vendor->enter(gpu, &on->previous), "select the GPU");
}

static shoal_status leave(visit on, int result, const char *doing) {
    on.vendor->leave(on.previous);
    return vendor_status(on.vendor, result, doing);
}

shoal_status check_ordinal(const gpu_device *gpu) {
    const vendor *v = gpu->vendor;
    int count = 0;
    TRY(vendor_status(v, v->api->device_count(&count), "count the GPUs"));
    if (gpu->ordinal < count) return SHOAL_OK;
    return fail(SHOAL_UNAVAILABLE, "the number of %s GPUs is %d", v->maker, count);
}

shoal_status read_facts(const gpu_device *gpu, int device, const device_fact *facts, int count) {
    const vendor *v = gpu->vendor;
    for (int i = 0; i < count; i++)
        TRY(vendor_status(v, v->api->attribute(facts[i].value, facts[i].attribute, device),
                          "describe the GPU"));
    return SHOAL_OK;
}

/* Shoal's own pool keeps up to the scratch cap between calls. The default pool would unmap it
   at each wait. */
shoal_status create_pool(gpu_device *gpu) {
    const pool_properties properties = {.allocation_type = ALLOCATION_TYPE_PINNED,
                                        .location_type = LOCATION_TYPE_DEVICE,
                                        .location_id = gpu->ordinal};
    uint64_t kept = LARGE_SCRATCH_CAP;
    visit on;
    TRY(enter(gpu, &on));
    int mode = CAPTURE_MODE_RELAXED; /* a first call may come while a graph is being captured */
    on.api->exchange_capture_mode(&mode);
    int result = on.api->create_pool(&gpu->pool, &properties);
    if (!result) result = on.api->set_pool_attribute(gpu->pool, POOL_RELEASE_THRESHOLD, &kept);
    on.api->exchange_capture_mode(&mode);
    return leave(on, result, "create a memory pool");
}

shoal_status vendor_load(const gpu_device *gpu, binary code, int shared_bytes, loaded_kernel *kernel) {
    visit on;
    TRY(enter(gpu, &on));
    void *module = nullptr, *function = nullptr;
    int result = on.api->load_module(&module, code.data);
    if (!result) result = on.api->function(&function, module, "kernel");
    if (!result && on.vendor->allow_shared_bytes)
        result = on.vendor->allow_shared_bytes(function, shared_bytes);
    if (result && module) on.api->unload_module(module);
    if (!result) *kernel = (loaded_kernel){function, module, nullptr};
    return leave(on, result, "load a kernel");
}

shoal_status vendor_wait_for_all(const gpu_device *gpu) {
    visit on;
    TRY(enter(gpu, &on));
    return leave(on, on.api->synchronize_device(), "finish its work");
}

void vendor_unload(const gpu_device *gpu, void *module) {
    visit on;
    if (enter(gpu, &on) == SHOAL_OK) leave(on, on.api->unload_module(module), "unload a kernel");
}

shoal_status vendor_launch(const gpu_device *gpu, void *stream, void *function, int blocks, int threads,
                           int shared_bytes, void **parameters) {
    visit on;
    TRY(enter(gpu, &on));
    return leave(
        on, on.api->launch(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, parameters, nullptr),
        "launch a kernel");
}

shoal_status vendor_allocate(const gpu_device *gpu, void *stream, size_t bytes, void **memory) {
    visit on;
    TRY(enter(gpu, &on));
    return leave(on, on.api->allocate(memory, bytes, gpu->pool, stream), "allocate");
}

shoal_status vendor_release(const gpu_device *gpu, void *stream, void *memory) {
    visit on;
    TRY(enter(gpu, &on));
    return leave(on, on.api->release(memory, stream), "free");
}

shoal_status vendor_copy(const gpu_device *gpu, void *stream, void *to, const void *from, size_t bytes) {
    visit on;
    TRY(enter(gpu, &on));
    return leave(on, on.vendor->copy(to, from, bytes, stream), "copy");
}

shoal_status vendor_wait(const gpu_device *gpu, void *stream) {
    visit on;
    TRY(enter(gpu, &on));
    return leave(on, on.api->synchronize(stream), "finish its work");
}

shoal_status vendor_visit(const gpu_device *gpu, void (*work)(void *state), void *state) {
    visit on;
    TRY(enter(gpu, &on));
    int mode = CAPTURE_MODE_RELAXED; /* or allocating would spoil another stream's capture */
    on.api->exchange_capture_mode(&mode);
    work(state);
    on.api->exchange_capture_mode(&mode);
    return leave(on, 0, "");
}

bool vendor_is_capturing(const vendor *v, void *stream) {
    int status = 0;
    return succeeded(v, v->api->is_capturing(stream, &status)) && status != 0;
}
