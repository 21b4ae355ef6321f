#pragma once
#include "device/launch.h"

/* The loaded kernel: from memory, else from disk, else from the compiler. */
shoal_status find_kernel(const gpu_device *gpu, const kernel_spec *spec, void **function);
