/* NVIDIA's run-time compiler, which needs no GPU. */
#pragma once
#include "device/gpu.h"

/* Opens the newest NVRTC whose major version is at most `newest`, the driver's. */
shoal_status open_nvrtc(int newest, const char **description);

shoal_status nvrtc_compile(const gpu_device *gpu, const char *source, binary *result);
