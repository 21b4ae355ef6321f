/* The parts of a driver that are the same for CUDA and HIP. */
#pragma once
#include "device/gpu.h"
#include "device/vendor_api.h"

/* Its functions return the vendor's result. */
typedef struct vendor {
    const char *name, *maker;
    const vendor_api *api;
    int (*enter)(const gpu_device *gpu, int *previous); /* makes it the thread's device, */
    void (*leave)(int previous);                        /* and undoes that */
    int (*copy)(void *to, const void *from, size_t bytes, void *stream);
    /* These two may be nullptr. */
    int (*allow_shared_bytes)(void *function, int bytes);
    void (*forget_error)(void);
} vendor;

typedef struct {
    int attribute, *value;
} device_fact;

/* The status and message for a vendor's result. */
shoal_status vendor_status(const vendor *v, int result, const char *doing);

/* Steps of a driver's `open`, once it has set gpu->vendor. */
shoal_status check_ordinal(const gpu_device *gpu);
shoal_status read_facts(const gpu_device *gpu, int device, const device_fact *facts, int count);
shoal_status create_pool(gpu_device *gpu);

shoal_status vendor_load(const gpu_device *gpu, binary code, int shared_bytes, loaded_kernel *kernel);
shoal_status vendor_wait_for_all(const gpu_device *gpu);
void vendor_unload(const gpu_device *gpu, void *module);
shoal_status vendor_launch(const gpu_device *gpu, void *stream, void *function, int blocks, int threads,
                           int shared_bytes, void **parameters);
shoal_status vendor_allocate(const gpu_device *gpu, void *stream, size_t bytes, void **memory);
shoal_status vendor_release(const gpu_device *gpu, void *stream, void *memory);
shoal_status vendor_copy(const gpu_device *gpu, void *stream, void *to, const void *from, size_t bytes);
shoal_status vendor_wait(const gpu_device *gpu, void *stream);
shoal_status vendor_visit(const gpu_device *gpu, void (*work)(void *state), void *state);
bool vendor_is_capturing(const vendor *v, void *stream);
