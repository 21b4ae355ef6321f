/* Vendors' libraries, opened at run time. */
#pragma once

#include "shoal.h"

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer that receives it */
} library_symbol;

/* Opens `file` as the dynamic linker finds it and fills in the symbols. The message is the linker's. */
shoal_status open_library(const char *file, const library_symbol *symbols, int count);

/* The same for lib`name`.so.`version` of CUDA, which may also be in a toolkit. */
bool open_cuda_library(const char *name, int version, const library_symbol *symbols, int count);

bool is_loaded(const char *file);
