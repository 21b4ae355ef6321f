#include "device/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

shoal_status open_library(const char *file, const library_symbol *symbols, int count) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return fail(SHOAL_UNAVAILABLE, "%s", dlerror());
    for (int i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) return fail(SHOAL_UNAVAILABLE, "%s is too old: it lacks %s", file, symbols[i].name);
        memcpy(symbols[i].pointer, (const void *)&address, sizeof address);
    }
    return SHOAL_OK;
}

/* The linker looks among loaded libraries, then on libshoal's run path, which has pip's folders. */
bool open_cuda_library(const char *name, int version, const library_symbol *symbols, int count) {
    const char *toolkit = secure_getenv("CUDA_HOME");
    char file[32], path[PATH_MAX];
    snprintf(file, sizeof file, "lib%s.so.%d", name, version);
    snprintf(path, sizeof path, "%s/lib64/%s", toolkit ? toolkit : "/usr/local/cuda", file);
    return open_library(file, symbols, count) == SHOAL_OK || open_library(path, symbols, count) == SHOAL_OK;
}

bool is_loaded(const char *file) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (library) dlclose(library);
    return library;
}
