/* The table that each kind of GPU fills in, and the devices opened through it. */
#pragma once

#include "kernel/base.h"
#include "shoal.h"

typedef struct gpu_driver gpu_driver;

/* Opened once, and kept for the life of the process. */
typedef struct gpu_device {
    const gpu_driver *driver;
    int ordinal;
    char name[32];
    struct gpu_device *next;
    /* The driver's `open` fills in the rest. */
    char target[32]; /* the instruction set, such as "sm_90" or "gfx90a:sramecc+:xnack-" */
    int warp, processors, shared_bytes;
    i64 most_blocks, most_threads; /* in one launch */
    int cusolver_rows; /* the unit of the sizes from which cuSOLVER is used, or 0 if it never is */
    const struct vendor *vendor;
    void *handle, *pool;
} gpu_device;

/* Owned by whoever receives it, and freed with free(). */
typedef struct {
    void *data;
    size_t size;
} binary;

typedef struct {
    void *function, *module;
    void *code; /* a copy that the driver needs until the kernel is unloaded, and that is then freed; or
                   nullptr */
} loaded_kernel;

/* What `locate` says of memory that no one GPU owns. */
enum { ON_HOST = -1, ANYWHERE = -2 };

/* Every entry may be called from any thread, and leaves that thread's current device as it was. */
struct gpu_driver {
    const char *name;
    shoal_status (*open)(gpu_device *gpu);

    /* Names the compiler and its options: with the target and the source, all that decides a binary. */
    shoal_status (*describe_compiler)(const char **description);
    shoal_status (*compile)(const gpu_device *gpu, const char *source, binary *result);
    shoal_status (*load)(const gpu_device *gpu, binary code, int shared_bytes, loaded_kernel *kernel);
    shoal_status (*wait_for_all)(const gpu_device *gpu); /* its streams, as unloading requires */
    void (*unload)(const gpu_device *gpu, void *module);
    shoal_status (*launch)(const gpu_device *gpu, void *stream, void *function, int blocks, int threads,
                           int shared_bytes, void **parameters);

    shoal_status (*allocate)(const gpu_device *gpu, void *stream, size_t bytes, void **memory);
    shoal_status (*release)(const gpu_device *gpu, void *stream, void *memory);
    shoal_status (*copy)(const gpu_device *gpu, void *stream, void *to, const void *from, size_t bytes);
    shoal_status (*wait)(const gpu_device *gpu, void *stream);
    int (*locate)(const void *memory); /* the owner's ordinal, ON_HOST or ANYWHERE */
    bool (*is_capturing)(void *stream);

    /* Only for GPUs with `cusolver_rows`. The first gives nullptr if the library is missing, and the second
       does `work` while the GPU is the thread's device. */
    const struct cusolver_api *(*open_cusolver)(void);
    shoal_status (*visit)(const gpu_device *gpu, void (*work)(void *state), void *state);
};

/* Ends in nullptr. The first is the default. */
extern const gpu_driver *const gpu_drivers[];
extern const gpu_driver cuda_driver, hip_driver;

/* Fails in the forked child of a process that had opened a GPU. */
shoal_status check_not_inherited(void);

/* `name` is "driver" or "driver:ordinal". */
shoal_status open_gpu(const char *name, gpu_device **gpu);

/* These give nullptr if there is none. */
gpu_device *first_usable_gpu(void);
const gpu_device *some_open_gpu(void);
