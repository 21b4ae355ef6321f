/* The part of cuSOLVER that Shoal uses, declared by hand. tests/test_vendor_headers.py checks all of it. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    CUDA_R_32F = 0,
    CUDA_R_64F = 1,
    CUDA_C_32F = 4,
    CUDA_C_64F = 5,
    CUBLAS_FILL_MODE_LOWER = 0,
    CUSOLVER_EIG_MODE_NOVECTOR = 0,
    CUSOLVER_EIG_MODE_VECTOR = 1,
    CUSOLVER_STATUS_ALLOC_FAILED = 2,
};

/* `settings` may be null. Only orgqr has no 64-bit form, and it has one routine for each type. */
typedef struct cusolver_api {
    int (*create)(void **handle);
    int (*set_stream)(void *handle, void *stream);
    int (*potrf_needs)(void *handle, void *settings, int triangle, int64_t n, int type, const void *a,
                       int64_t leading, int computed_type, size_t *device_bytes, size_t *host_bytes);
    int (*potrf)(void *handle, void *settings, int triangle, int64_t n, int type, void *a, int64_t leading,
                 int computed_type, void *on_device, size_t device_bytes, void *on_host, size_t host_bytes,
                 int *info);
    int (*geqrf_needs)(void *handle, void *settings, int64_t rows, int64_t columns, int type, const void *a,
                       int64_t leading, int tau_type, const void *tau, int computed_type,
                       size_t *device_bytes, size_t *host_bytes);
    int (*geqrf)(void *handle, void *settings, int64_t rows, int64_t columns, int type, void *a,
                 int64_t leading, int tau_type, void *tau, int computed_type, void *on_device,
                 size_t device_bytes, void *on_host, size_t host_bytes, int *info);
    int (*syevd_needs)(void *handle, void *settings, int vectors, int triangle, int64_t n, int type,
                       const void *a, int64_t leading, int values_type, const void *values, int computed_type,
                       size_t *device_bytes, size_t *host_bytes);
    int (*syevd)(void *handle, void *settings, int vectors, int triangle, int64_t n, int type, void *a,
                 int64_t leading, int values_type, void *values, int computed_type, void *on_device,
                 size_t device_bytes, void *on_host, size_t host_bytes, int *info);
    int (*orgqr_needs[4])(void *handle, int rows, int columns, int reflectors, const void *a, int leading,
                          const void *tau, int *elements);
    int (*orgqr[4])(void *handle, int rows, int columns, int reflectors, void *a, int leading,
                    const void *tau, void *on_device, int elements, int *info);
} cusolver_api;
