/* cuSOLVER's interface on LAPACK. It overwrites all the workspace that it asks for. */
#include "emulator/mock_cusolver.h"

#include <stdlib.h>

#include "device/openblas.h"

/* Tests read and set these. */
__attribute__((visibility("default"))) int mock_cusolver_calls, mock_cusolver_handles, mock_cusolver_status,
    mock_cusolver_is_missing;

enum { HOST_BYTES = 100, COLUMN_MAJOR_ORDER = 102 };

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare functions */
#define LAPACKE(name) OPENBLAS(LAPACKE_##name)
#define FOUR_TYPES(real, complex, parameters)                                                                \
    int LAPACKE(s##real) parameters, LAPACKE(d##real) parameters, LAPACKE(c##complex) parameters,            \
        LAPACKE(z##complex) parameters;                                                                      \
    static int(*const real[]) parameters = {[CUDA_R_32F] = LAPACKE(s##real),                                 \
                                            [CUDA_R_64F] = LAPACKE(d##real),                                 \
                                            [CUDA_C_32F] = LAPACKE(c##complex),                              \
                                            [CUDA_C_64F] = LAPACKE(z##complex)}
/* NOLINTEND(bugprone-macro-parentheses) */

FOUR_TYPES(potrf_work, potrf_work, (int, char, int, void *, int));
FOUR_TYPES(geqrf_work, geqrf_work, (int, int, int, void *, int, void *, void *, int));
FOUR_TYPES(orgqr_work, ungqr_work, (int, int, int, int, void *, int, const void *, void *, int));
FOUR_TYPES(syevd, heevd, (int, char, char, int, void *, int, void *));

static int create(void **handle) {
    *handle = &mock_cusolver_handles;
    mock_cusolver_handles++;
    return 0;
}

static int set_stream(void *, void *) { return 0; }

static int needs(int64_t columns, size_t *device_bytes, size_t *host_bytes) {
    *device_bytes = 16 * columns;
    *host_bytes = HOST_BYTES;
    return 0;
}

static int start(int64_t columns, void *on_device, size_t device_bytes, void *on_host, size_t host_bytes) {
    if (device_bytes < 16 * (size_t)columns || host_bytes < HOST_BYTES) abort();
    memset(on_device, 0xff, device_bytes);
    memset(on_host, 0xff, host_bytes);
    mock_cusolver_calls++;
    return mock_cusolver_status;
}

static int potrf_needs(void *, void *, int, int64_t n, int, const void *, int64_t, int, size_t *device,
                       size_t *host) {
    return needs(n, device, host);
}

static int potrf(void *, void *, int triangle, int64_t n, int type, void *a, int64_t leading, int,
                 void *on_device, size_t device_bytes, void *on_host, size_t host_bytes, int *info) {
    *info = potrf_work[type](COLUMN_MAJOR_ORDER, "LU"[triangle], (int)n, a, (int)leading);
    if (*info == 1) memset(a, 0xff, 8); /* the real one leaves a NaN at the pivot that fails */
    return start(n, on_device, device_bytes, on_host, host_bytes);
}

static int geqrf_needs(void *, void *, int64_t, int64_t n, int, const void *, int64_t, int, const void *, int,
                       size_t *device, size_t *host) {
    return needs(n, device, host);
}

static int geqrf(void *, void *, int64_t m, int64_t n, int type, void *a, int64_t leading, int, void *tau,
                 int, void *on_device, size_t device_bytes, void *on_host, size_t host_bytes, int *info) {
    *info = geqrf_work[type](COLUMN_MAJOR_ORDER, (int)m, (int)n, a, (int)leading, tau, on_device, (int)n);
    return start(n, on_device, device_bytes, on_host, host_bytes);
}

static int syevd_needs(void *, void *, int, int, int64_t n, int, const void *, int64_t, int, const void *,
                       int, size_t *device, size_t *host) {
    return needs(n, device, host);
}

static int divide(void *, void *, int vectors, int triangle, int64_t n, int type, void *a, int64_t leading,
                  int, void *values, int, void *on_device, size_t device_bytes, void *on_host,
                  size_t host_bytes, int *info) {
    *info = syevd[type](COLUMN_MAJOR_ORDER, "NV"[vectors], "LU"[triangle], (int)n, a, (int)leading, values);
    return start(n, on_device, device_bytes, on_host, host_bytes);
}

static int orgqr_needs(void *, int, int columns, int, const void *, int, const void *, int *elements) {
    *elements = columns;
    return 0;
}

#define ORGQR(name, type)                                                                                    \
    static int name(void *, int m, int n, int k, void *a, int leading, const void *tau, void *work,          \
                    int elements, int *info) {                                                               \
        *info = orgqr_work[type](COLUMN_MAJOR_ORDER, m, n, k, a, leading, tau, work, elements);              \
        mock_cusolver_calls++;                                                                               \
        return *info ? 3 : mock_cusolver_status;                                                             \
    }
ORGQR(sorgqr, CUDA_R_32F)
ORGQR(dorgqr, CUDA_R_64F)
ORGQR(cungqr, CUDA_C_32F)
ORGQR(zungqr, CUDA_C_64F)

const cusolver_api *open_mock_cusolver(void) {
    static const cusolver_api api = {create,
                                     set_stream,

                                     potrf_needs,
                                     potrf,
                                     geqrf_needs,
                                     geqrf,
                                     syevd_needs,
                                     divide,
                                     {orgqr_needs, orgqr_needs, orgqr_needs, orgqr_needs},
                                     {sorgqr, dorgqr, cungqr, zungqr}};
    return mock_cusolver_is_missing ? nullptr : &api;
}
