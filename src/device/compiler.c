#include "device/compiler.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "device/compiler_api.h"
#include "device/sources.h"

enum { OLDEST_NVRTC = 12, MOST_OPTIONS = 2 };

typedef struct {
    const compiler_api *api;
    const char *name, *target_option, *options[MOST_OPTIONS];
    char identity[128]; /* empty until it is open */
} compiler;

/* Kernels say where they fuse a multiply and an add, so every variant of one rounds alike. They also copy
   numbers as words, which Clang would take for other objects. */
static compiler nvidia = {&nvrtc, "NVRTC", "--gpu-architecture", {"--fmad=false"}, ""};
static compiler amd = {
    &hiprtc, "hipRTC", "--offload-arch", {"-ffp-contract=off", "-fno-strict-aliasing"}, ""};

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static void identify(compiler *c, int major, int minor) {
    size_t used = snprintf(c->identity, sizeof c->identity, "%s %d.%d", c->name, major, minor);
    for (int i = 0; i < MOST_OPTIONS && c->options[i]; i++)
        used += snprintf(c->identity + used, sizeof c->identity - used, " %s", c->options[i]);
}

static bool open_nvrtc_major(int major) {
    if (!open_cuda_library("nvrtc", major, nvrtc_symbols, LENGTH(nvrtc_symbols))) return false;
    int minor = 0;
    nvrtc_version(&major, &minor);
    identify(&nvidia, major, minor);
    return true;
}

shoal_status open_nvrtc(int newest, const char **description) {
    if (newest < OLDEST_NVRTC)
        return fail(SHOAL_UNAVAILABLE, "the NVIDIA driver is for CUDA %d, and the oldest that works is %d",
                    newest, OLDEST_NVRTC);
    pthread_mutex_lock(&opening);
    bool found = nvidia.identity[0];
    for (int major = newest; !found && major >= OLDEST_NVRTC; major--) found = open_nvrtc_major(major);
    pthread_mutex_unlock(&opening);
    *description = nvidia.identity;
    if (found) return SHOAL_OK;
    return fail(
        SHOAL_UNAVAILABLE,
        "the kernel compiler libnvrtc.so.%d is missing: pip install %s, or set CUDA_HOME to a toolkit",
        newest, newest == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc");
}

static bool open_hiprtc_beside(const char *runtime, int major) {
    const char *slash = strrchr(runtime, '/');
    char bare[PATH_MAX], numbered[PATH_MAX + 16]; /* PyTorch's wheels leave out the number */
    snprintf(bare, sizeof bare, "%.*slibhiprtc.so", slash ? (int)(slash + 1 - runtime) : 0, runtime);
    snprintf(numbered, sizeof numbered, "%s.%d", bare, major);
    return open_library(numbered, hiprtc_symbols, LENGTH(hiprtc_symbols)) == SHOAL_OK ||
           open_library(bare, hiprtc_symbols, LENGTH(hiprtc_symbols)) == SHOAL_OK;
}

shoal_status open_hiprtc(const char *runtime, int major, int release, const char **description) {
    pthread_mutex_lock(&opening);
    if (!amd.identity[0] && open_hiprtc_beside(runtime, major)) identify(&amd, major, release);
    const bool found = amd.identity[0];
    pthread_mutex_unlock(&opening);
    *description = amd.identity;
    if (found) return SHOAL_OK;
    return fail(SHOAL_UNAVAILABLE, "the kernel compiler hipRTC is missing (%s)", shoal_last_error());
}

static shoal_status report(const compiler *c, void *program, int result, const char *target) {
    if (result == COMPILER_INVALID_OPTION) /* and all releases know the other options */
        return fail(SHOAL_UNAVAILABLE, "%.*s does not know this GPU, %s: install a newer one",
                    (int)strcspn(c->identity, "-") - 1, c->identity, target);
    size_t size = 0;
    char *log = program && c->api->log_size(program, &size) == 0 ? calloc(size + 1, 1) : nullptr;
    if (log) c->api->log(program, log);
    const shoal_status status =
        fail(result == COMPILER_OUT_OF_MEMORY ? SHOAL_OUT_OF_MEMORY : SHOAL_DEVICE_ERROR,
             "%s failed to compile for %s: %s\n%s", c->identity, target, c->api->error_string(result),
             log ? log : "");
    free(log);
    return status;
}

static int take_code(const compiler_api *api, void *program, binary *result) {
    const int outcome = api->code_size(program, &result->size);
    if (outcome) return outcome;
    result->data = malloc(result->size);
    return result->data ? api->code(program, result->data) : COMPILER_OUT_OF_MEMORY;
}

static shoal_status compile(const compiler *c, const char *target, const char *source, binary *result) {
    char architecture[64];
    snprintf(architecture, sizeof architecture, "%s=%s", c->target_option, target);
    const char *options[1 + MOST_OPTIONS] = {architecture};
    int count = 1;
    for (int i = 0; i < MOST_OPTIONS && c->options[i]; i++) options[count++] = c->options[i];
    void *program = nullptr;
    int outcome = c->api->create(&program, source, "shoal.cu", source_count, source_texts, source_names);
    if (!outcome) outcome = c->api->compile(program, count, options);
    if (!outcome) outcome = take_code(c->api, program, result);
    const shoal_status status = outcome ? report(c, program, outcome, target) : SHOAL_OK;
    if (program) c->api->destroy(&program);
    return status;
}

shoal_status nvrtc_compile(const gpu_device *gpu, const char *source, binary *result) {
    return compile(&nvidia, gpu->target, source, result);
}

shoal_status hiprtc_compile(const gpu_device *gpu, const char *source, binary *result) {
    return compile(&amd, gpu->target, source, result);
}
