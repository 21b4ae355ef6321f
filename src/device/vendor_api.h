/* What the CUDA driver and the HIP runtime have alike, declared by hand so that building needs no toolkit.
   tests/test_vendor_headers.py checks all of it against both. */
#pragma once
#include <stddef.h>

enum {
    VENDOR_OUT_OF_MEMORY = 2,
    CAPTURE_MODE_RELAXED = 2,
    ALLOCATION_TYPE_PINNED = 1,
    LOCATION_TYPE_DEVICE = 1,
    POOL_RELEASE_THRESHOLD = 4,
};

typedef struct {
    int allocation_type, handle_types, location_type, location_id;
    void *security_attributes;
    unsigned char reserved[64];
} pool_properties;

/* Handles and device addresses are all pointer-sized, and results and enumerations are ints. */
typedef struct {
    int (*init)(unsigned flags);
    int (*version)(int *version);
    int (*error_string)(int result, const char **text);
    int (*device_count)(int *count);
    int (*attribute)(int *value, int attribute, int device);
    int (*exchange_capture_mode)(int *mode);
    int (*is_capturing)(void *stream, int *status);
    int (*load_module)(void **module, const void *image);
    int (*unload_module)(void *module);
    int (*function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters,
                  void **extra);
    int (*create_pool)(void **pool, const pool_properties *properties);
    int (*set_pool_attribute)(void *pool, int attribute, void *value);
    int (*allocate)(void **memory, size_t bytes, void *pool, void *stream);
    int (*release)(void *memory, void *stream);
    int (*synchronize)(void *stream);
    int (*synchronize_device)(void);
} vendor_api;
