/* Compiled kernels on disk. Any trouble with the cache only means compiling again. */
#pragma once
#include "device/gpu.h"

bool read_cached(const char *key, binary *code);
void write_cached(const char *key, binary code);

/* Gives the folder, which it makes if need be. */
shoal_status find_cache(char *path, size_t size);
