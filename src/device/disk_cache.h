/* Compiled kernels on disk. Any trouble with the cache only means compiling again. */
#pragma once
#include "device/gpu.h"

bool read_cached(const char *key, binary *code);
void write_cached(const char *key, binary code);
