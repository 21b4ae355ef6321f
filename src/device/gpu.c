#include "device/gpu.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "device/fork.h"

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static gpu_device *_Atomic opened;

/* Neither a driver's state nor a lock that another thread held survives a fork. */
static _Atomic bool was_tried;
static bool is_inherited;

static void note_fork(void) { is_inherited = was_tried; }

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(nullptr, nullptr, note_fork);
}

shoal_status check_not_inherited(void) {
    return is_inherited ? fail(SHOAL_UNAVAILABLE,
                               "a GPU cannot be used after a fork from a process that had opened one; start "
                               "the child with \"spawn\", or fork first")
                        : SHOAL_OK;
}

static shoal_status find_or_open(const gpu_driver *driver, int ordinal, gpu_device **result) {
    for (*result = opened; *result; *result = (*result)->next)
        if ((*result)->driver == driver && (*result)->ordinal == ordinal) return SHOAL_OK;
    gpu_device gpu = {.driver = driver, .ordinal = ordinal, .next = opened};
    snprintf(gpu.name, sizeof gpu.name, "%s:%d", driver->name, ordinal);
    const shoal_status status = driver->open(&gpu);
    if (status != SHOAL_OK) return fail(status, "cannot use %s: %s", gpu.name, shoal_last_error());
    *result = malloc(sizeof gpu);
    if (!*result) return fail(SHOAL_OUT_OF_MEMORY, "no memory for %s", gpu.name);
    **result = gpu;
    opened = *result;
    return SHOAL_OK;
}

shoal_status open_gpu(const char *name, gpu_device **gpu) {
    const size_t length = strcspn(name, ":");
    const char *number = name[length] ? name + length + 1 : "0";
    const size_t digits = strspn(number, "0123456789");
    for (const gpu_driver *const *driver = gpu_drivers; *driver; driver++) {
        if (strlen((*driver)->name) != length || strncmp((*driver)->name, name, length) != 0) continue;
        if (digits == 0 || digits > 6 || number[digits]) break;
        TRY(check_not_inherited());
        was_tried = true;
        pthread_mutex_lock(&opening);
        const shoal_status status = find_or_open(*driver, (int)strtol(number, nullptr, 10), gpu);
        pthread_mutex_unlock(&opening);
        return status;
    }
    return fail(SHOAL_INVALID_ARGUMENT, "device is \"%.64s\", expected \"cpu\", \"cuda:N\" or \"hip:N\"",
                name);
}

gpu_device *first_usable_gpu(void) {
    for (const gpu_driver *const *driver = gpu_drivers; *driver; driver++) {
        gpu_device *gpu = nullptr;
        const char *compiler = nullptr;
        if (open_gpu((*driver)->name, &gpu) == SHOAL_OK &&
            (*driver)->describe_compiler(&compiler) == SHOAL_OK)
            return gpu;
    }
    return nullptr;
}

/* A driver's state does not survive a fork, so a child must not ask it anything. */
const gpu_device *some_open_gpu(void) { return is_forked_child() ? nullptr : opened; }
