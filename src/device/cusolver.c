#include "device/cusolver.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/error.h"

typedef struct kept_handle {
    const gpu_device *gpu;
    void *handle, *stream;
    struct kept_handle *next;
} kept_handle;

static pthread_mutex_t keeping = PTHREAD_MUTEX_INITIALIZER;
static kept_handle *idle; /* the last used comes first. None is destroyed, which would wait for the GPU */

/* The stream's own if it has one, so that streams share nothing. Past a few, the longest idle changes
 * streams.
 */
static kept_handle *take_handle(const shoal_context *context) {
    enum { MOST_IDLE = 8 };
    kept_handle **chosen = nullptr;
    int others = 0;
    pthread_mutex_lock(&keeping);
    for (kept_handle **link = &idle; *link; link = &(*link)->next) {
        if ((*link)->gpu != context->gpu) continue;
        if ((*link)->stream == context->stream || ++others >= MOST_IDLE) chosen = link;
        if ((*link)->stream == context->stream) break;
    }
    kept_handle *taken = chosen ? *chosen : nullptr;
    if (taken) *chosen = taken->next;
    pthread_mutex_unlock(&keeping);
    return taken ? taken : calloc(1, sizeof *taken);
}

static void keep_handle(kept_handle *kept) {
    pthread_mutex_lock(&keeping);
    kept->next = idle;
    idle = kept;
    pthread_mutex_unlock(&keeping);
}

typedef struct {
    const cusolver_api *api;
    kept_handle *kept;
    cusolver_work *work;
    void *state;
    int result;
} errand;

static void run_errand(void *state) {
    errand *e = state;
    void *handle = e->kept->handle;
    if (!handle) e->result = e->api->create(&handle);
    if (e->result) return;
    e->kept->handle = handle;
    e->result = e->api->set_stream(handle, e->kept->stream);
    if (!e->result) e->result = e->work(e->api, handle, e->state);
}

shoal_status with_cusolver(const shoal_context *context, cusolver_work *work, void *state) {
    const gpu_device *gpu = context->gpu;
    const cusolver_api *api = gpu->driver->open_cusolver();
    if (!api) return SHOAL_UNAVAILABLE;
    errand e = {api, take_handle(context), work, state, 0};
    if (!e.kept) return fail(SHOAL_OUT_OF_MEMORY, "no memory for a cuSOLVER handle");
    *e.kept = (kept_handle){gpu, e.kept->handle, context->stream, nullptr};
    const shoal_status status = gpu->driver->visit(gpu, run_errand, &e);
    keep_handle(e.kept);
    if (status != SHOAL_OK || !e.result) return status;
    return fail(e.result == CUSOLVER_STATUS_ALLOC_FAILED ? SHOAL_OUT_OF_MEMORY : SHOAL_DEVICE_ERROR,
                "cuSOLVER failed with status %d", e.result);
}
