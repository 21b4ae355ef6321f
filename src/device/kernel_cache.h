/* Loaded kernels: from memory, else from disk, else from the compiler. */
#pragma once
#include "device/launch.h"

typedef struct cached_kernel cached_kernel;

/* It stays loaded until it is put back, and for good if the context's stream is being captured. */
shoal_status take_kernel(const shoal_context *context, const kernel_spec *spec, cached_kernel **taken);
void *function_of(const cached_kernel *taken);
void put_back_kernel(cached_kernel *taken);
