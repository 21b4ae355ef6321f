/* The test library's GPU drivers, whose device memory is the host's.

   emu32 and emu64 run kernels, with NVIDIA's and AMD's warps and shared memory and with tiny grids. Their
   device 1 runs threads in reverse order, and device 2 takes even small matrices to a mock of cuSOLVER.
   nvrtc:80 and nvrtc:90 only compile kernels, for that architecture. idle:N neither compiles nor runs them.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/error.h"
#include "device/compiler.h"
#include "device/gpu.h"
#include "emulator/faults.h"
#include "emulator/fibers.h"
#include "emulator/mock_cusolver.h"

/* The driver's major version, which tests may change. */
__attribute__((visibility("default"))) int emulated_cuda = 13;

#define SANITIZERS "-fsanitize=address,undefined"

static shoal_status open_emu32(gpu_device *gpu) {
    snprintf(gpu->target, sizeof gpu->target, "host");
    gpu->warp = 32;
    gpu->processors = 1;
    gpu->shared_bytes = 227 << 10;
    gpu->most_blocks = 3;
    gpu->most_threads = INT64_MAX;
    gpu->cusolver_rows = gpu->ordinal == 2 ? 2 : 0;
    return SHOAL_OK;
}

static shoal_status open_emu64(gpu_device *gpu) {
    open_emu32(gpu);
    gpu->warp = 64;
    gpu->processors = 4; /* so that one matrix is a small batch */
    gpu->shared_bytes = 64 << 10;
    gpu->most_blocks = INT32_MAX;
    gpu->most_threads = 1024;
    return SHOAL_OK;
}

static shoal_status open_nvrtc_target(gpu_device *gpu) {
    open_emu32(gpu);
    snprintf(gpu->target, sizeof gpu->target, "sm_%d", gpu->ordinal);
    gpu->shared_bytes = (gpu->ordinal == 80 ? 163 : 227) << 10;
    return SHOAL_OK;
}

static shoal_status open_idle(gpu_device *gpu) {
    open_emu32(gpu);
    gpu->processors = 132;
    gpu->most_blocks = INT32_MAX;
    gpu->cusolver_rows = 0;
    return SHOAL_OK;
}

static shoal_status describe_no_compiler(const char **description) { return *description = "none", SHOAL_OK; }

static shoal_status injected(const char *doing) {
    return is_faulty_now() ? fail(SHOAL_DEVICE_ERROR, "the emulator was told to fail to %s", doing)
                           : SHOAL_OK;
}

static shoal_status pretend_to_compile(const gpu_device *gpu, const char *source, binary *result) {
    (void)gpu;
    TRY(injected("compile"));
    *result = (binary){malloc(strlen(source)), strlen(source)};
    if (!result->data) return fail(SHOAL_OUT_OF_MEMORY, "no memory for a binary");
    memcpy(result->data, source, result->size);
    return SHOAL_OK;
}

static shoal_status describe_host_compiler(const char **description) {
    *description = HOST_COMPILER " " SANITIZERS " " __DATE__ " " __TIME__;
    return SHOAL_OK;
}

static shoal_status describe_nvrtc(const char **description) {
    return open_nvrtc(emulated_cuda, description);
}

/* A file with no name on disk, which a child process can reach by `path`. */
static int memory_file(const void *data, size_t size, char path[64]) {
    const int file = memfd_create("kernel", MFD_CLOEXEC);
    if (file < 0 || write(file, data, size) != (ssize_t)size) abort();
    snprintf(path, 64, "/proc/%d/fd/%d", getpid(), file);
    return file;
}

static shoal_status compile(const gpu_device *gpu, const char *source, binary *result) {
    (void)gpu;
    char input[64], output[64];
    const int text = memory_file(source, strlen(source), input), code = memory_file("", 0, output);
    char *arguments[] = {
        "env",
        "-u",
        "LD_PRELOAD",
        HOST_COMPILER,
        "-std=c23",
        "-O1",
        "-g1",
        "-shared",
        "-fPIC",
        "-pipe",
        "-march=native",
        "--param=asan-use-after-return=0",
        SANITIZERS,
        "-fno-sanitize=null,pointer-overflow,object-size", /* the address sanitizer sees these */
        "-fno-sanitize-recover=all",
        "-ffp-contract=off",
        "-I",
        SOURCE_DIR,
        "-I",
        TESTS_DIR,
        "-xc",
        input,
        "-o",
        output,
        "-lm",
        nullptr};
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments, environ) == 0)
        waitpid(child, &status, 0);
    result->size = lseek(code, 0, SEEK_END);
    result->data = malloc(result->size);
    const bool done = status == 0 && pread(code, result->data, result->size, 0) == (ssize_t)result->size;
    close(text);
    close(code);
    return done ? SHOAL_OK : fail(SHOAL_DEVICE_ERROR, "the host compiler failed on\n%s", source);
}

static shoal_status check_shared_bytes(const gpu_device *gpu, binary code, int shared_bytes,
                                       loaded_kernel *kernel) {
    (void)code;
    TRY(injected("load"));
    if (shared_bytes > gpu->shared_bytes) return fail(SHOAL_DEVICE_ERROR, "too much shared memory");
    *kernel = (loaded_kernel){.function = (void *)gpu};
    emulated_modules++;
    return SHOAL_OK;
}

static shoal_status load(const gpu_device *gpu, binary code, int shared_bytes, loaded_kernel *kernel) {
    TRY(check_shared_bytes(gpu, code, shared_bytes, kernel));
    char path[] =
        "/tmp/shoal-kernel-XXXXXX"; /* the linker takes a path that it has seen for the same library */
    const int file = mkstemp(path);
    if (file < 0 || write(file, code.data, code.size) != (ssize_t)code.size) abort();
    close(file);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    unlink(path);
    *kernel = (loaded_kernel){library ? dlsym(library, "kernel") : nullptr, library, nullptr};
    return kernel->function ? SHOAL_OK : fail(SHOAL_DEVICE_ERROR, "%s", dlerror());
}

static shoal_status wait_for_all(const gpu_device *gpu) { return (void)gpu, SHOAL_OK; }

static void unload(const gpu_device *gpu, void *module) {
    (void)gpu;
    if (module) dlclose(module);
    emulated_modules--;
}

static shoal_status check_grid(const gpu_device *gpu, void *stream, void *function, int blocks, int threads,
                               int shared_bytes, void **parameters) {
    (void)stream, (void)function, (void)shared_bytes, (void)parameters;
    if (blocks < 1 || blocks > gpu->most_blocks || (i64)blocks * threads > gpu->most_threads ||
        threads > 1024 || threads % gpu->warp)
        return fail(SHOAL_DEVICE_ERROR, "a grid of %d blocks of %d threads is not allowed", blocks, threads);
    return injected("launch");
}

static shoal_status launch(const gpu_device *gpu, void *stream, void *function, int blocks, int threads,
                           int shared_bytes, void **parameters) {
    static pthread_mutex_t running = PTHREAD_MUTEX_INITIALIZER;
    TRY(check_grid(gpu, stream, function, blocks, threads, shared_bytes, parameters));
    const block_shape shape = {(emulated_kernel *)function, threads, gpu->warp, gpu->ordinal == 1};
    char *shared = malloc(MAX(shared_bytes, 1));
    if (!shared) return fail(SHOAL_OUT_OF_MEMORY, "no shared memory");
    bool done = true;
    pthread_mutex_lock(&running);
    for (int b = 0; b < blocks && done; b++) {
        memset(shared, 0xff, shared_bytes); /* NaN, and -1 */
        done = run_block(shape, parameters[0], *(i64 *)parameters[1] + (shape.reversed ? blocks - 1 - b : b),
                         shared);
    }
    pthread_mutex_unlock(&running);
    free(shared);
    return done ? SHOAL_OK : fail(SHOAL_DEVICE_ERROR, "threads did not meet at the same barrier or shuffle");
}

static shoal_status allocate(const gpu_device *gpu, void *stream, size_t bytes, void **memory) {
    (void)gpu, (void)stream;
    *memory = malloc(bytes);
    if (!*memory) return fail(SHOAL_OUT_OF_MEMORY, "no memory for %zu bytes", bytes);
    if (gpu->driver->launch == launch) memset(*memory, 0xff, bytes);
    emulated_allocations++;
    return SHOAL_OK;
}

static shoal_status release(const gpu_device *gpu, void *stream, void *memory) {
    (void)gpu, (void)stream;
    free(memory);
    emulated_allocations--;
    return SHOAL_OK;
}

static shoal_status copy(const gpu_device *gpu, void *stream, void *to, const void *from, size_t bytes) {
    (void)gpu, (void)stream;
    memcpy(to, from, bytes);
    return SHOAL_OK;
}

static shoal_status wait_for(const gpu_device *gpu, void *stream) {
    return (void)gpu, (void)stream, SHOAL_OK;
}
static int locate(const void *memory) { return (void)memory, ANYWHERE; }
static bool is_capturing(void *stream) { return (size_t)stream == CAPTURED_STREAM; }

static shoal_status visit(const gpu_device *gpu, void (*work)(void *state), void *state) {
    return (void)gpu, work(state), SHOAL_OK;
}

#define HOST_MEMORY allocate, release, copy, wait_for, locate, is_capturing, open_mock_cusolver, visit
static const gpu_driver emu32 = {
    "emu32", open_emu32, describe_host_compiler, compile, load, wait_for_all, unload, launch, HOST_MEMORY};
static const gpu_driver emu64 = {
    "emu64", open_emu64, describe_host_compiler, compile, load, wait_for_all, unload, launch, HOST_MEMORY};
static const gpu_driver nvrtc = {"nvrtc",       open_nvrtc_target,  describe_nvrtc,
                                 nvrtc_compile, check_shared_bytes, wait_for_all,
                                 unload,        check_grid,         HOST_MEMORY};
static const gpu_driver idle = {
    "idle",       open_idle, describe_no_compiler, pretend_to_compile, check_shared_bytes,
    wait_for_all, unload,    check_grid,           HOST_MEMORY};

const gpu_driver *const gpu_drivers[] = {&emu32, &emu64, &nvrtc, &idle, nullptr};
