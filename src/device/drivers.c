/* On its own, so that the test library can put a longer list in its place. */
#include "device/gpu.h"

const gpu_driver *const gpu_drivers[] = {&cuda_driver, &hip_driver, nullptr};
