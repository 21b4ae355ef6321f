#include "device/library.h"

#include <dlfcn.h>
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

bool is_loaded(const char *file) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (library) dlclose(library);
    return library;
}
