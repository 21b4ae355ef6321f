/* The vendors' run-time compilers, which need no GPU. */
#pragma once
#include "device/gpu.h"

/* Opens the newest NVRTC whose major version is at most `newest`, the driver's. */
shoal_status open_nvrtc(int newest, const char **description);

/* Opens the hipRTC beside the file `runtime`, whose version is `major`.`release`. Another release's may
   not know the GPU, and then crashes. */
shoal_status open_hiprtc(const char *runtime, int major, int release, const char **description);

shoal_status nvrtc_compile(const gpu_device *gpu, const char *source, binary *result);
shoal_status hiprtc_compile(const gpu_device *gpu, const char *source, binary *result);
