#include "device/nvrtc.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "device/library.h"
#include "device/sources.h"

enum { OLDEST_MAJOR = 12, NVRTC_ERROR_OUT_OF_MEMORY = 1 };

/* Kernels say where they fuse a multiply and an add, so every variant of one rounds alike. */
#define NO_CONTRACTION "--fmad=false"

static struct {
    int (*version)(int *major, int *minor);
    const char *(*error_string)(int result);
    int (*create)(void **program, const char *source, const char *name, int headers, const char *const *texts,
                  const char *const *names);
    int (*destroy)(void **program);
    int (*compile)(void *program, int count, const char *const *options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *log);
    int (*cubin_size)(void *program, size_t *size);
    int (*cubin)(void *program, char *cubin);
} nvrtc;

static const library_symbol symbols[] = {
    {"nvrtcVersion", &nvrtc.version},        {"nvrtcGetErrorString", &nvrtc.error_string},
    {"nvrtcCreateProgram", &nvrtc.create},   {"nvrtcDestroyProgram", &nvrtc.destroy},
    {"nvrtcCompileProgram", &nvrtc.compile}, {"nvrtcGetProgramLogSize", &nvrtc.log_size},
    {"nvrtcGetProgramLog", &nvrtc.log},      {"nvrtcGetCUBINSize", &nvrtc.cubin_size},
    {"nvrtcGetCUBIN", &nvrtc.cubin},
};

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static char identity[64]; /* empty until NVRTC is open */

/* The linker looks among loaded libraries, then on libshoal's run path, which has pip's folders. */
static bool open_major(int major) {
    const char *toolkit = getenv("CUDA_HOME");
    char file[32], path[4096];
    snprintf(file, sizeof file, "libnvrtc.so.%d", major);
    snprintf(path, sizeof path, "%s/lib64/%s", toolkit ? toolkit : "/usr/local/cuda", file);
    if (open_library(file, symbols, LENGTH(symbols)) != SHOAL_OK &&
        open_library(path, symbols, LENGTH(symbols)) != SHOAL_OK)
        return false;
    int minor = 0;
    nvrtc.version(&major, &minor);
    snprintf(identity, sizeof identity, "NVRTC %d.%d " NO_CONTRACTION, major, minor);
    return true;
}

shoal_status open_nvrtc(int newest, const char **description) {
    if (newest < OLDEST_MAJOR)
        return fail(SHOAL_UNAVAILABLE, "the NVIDIA driver is for CUDA %d, and the oldest that works is %d",
                    newest, OLDEST_MAJOR);
    pthread_mutex_lock(&opening);
    bool found = identity[0];
    for (int major = newest; !found && major >= OLDEST_MAJOR; major--) found = open_major(major);
    pthread_mutex_unlock(&opening);
    *description = identity;
    if (found) return SHOAL_OK;
    return fail(
        SHOAL_UNAVAILABLE,
        "the kernel compiler libnvrtc.so.%d is missing: pip install %s, or set CUDA_HOME to a toolkit",
        newest, newest == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc");
}

static shoal_status report(void *program, int result, const char *target) {
    size_t size = 0;
    char *log = program && nvrtc.log_size(program, &size) == 0 ? calloc(size + 1, 1) : NULL;
    if (log) nvrtc.log(program, log);
    const shoal_status status = fail(
        result == NVRTC_ERROR_OUT_OF_MEMORY ? SHOAL_OUT_OF_MEMORY : SHOAL_DEVICE_ERROR,
        "%s failed to compile for %s: %s\n%s", identity, target, nvrtc.error_string(result), log ? log : "");
    free(log);
    return status;
}

static int take_cubin(void *program, binary *result) {
    const int outcome = nvrtc.cubin_size(program, &result->size);
    if (outcome) return outcome;
    result->data = malloc(result->size);
    return result->data ? nvrtc.cubin(program, result->data) : NVRTC_ERROR_OUT_OF_MEMORY;
}

shoal_status nvrtc_compile(const gpu_device *gpu, const char *source, binary *result) {
    char architecture[64];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s", gpu->target);
    const char *options[] = {architecture, NO_CONTRACTION};
    void *program = NULL;
    int outcome = nvrtc.create(&program, source, "shoal.cu", source_count, source_texts, source_names);
    if (!outcome) outcome = nvrtc.compile(program, LENGTH(options), options);
    if (!outcome) outcome = take_cubin(program, result);
    const shoal_status status = outcome ? report(program, outcome, gpu->target) : SHOAL_OK;
    if (program) nvrtc.destroy(&program);
    return status;
}
