/* The rest of the HIP runtime that hip.c uses, which is the same in HIP 6 and 7. HIP 5 numbers kinds of
   memory and lays out a device's properties differently. tests/test_vendor_headers.py checks all of it. */
#pragma once
#include "device/library.h"
#include "device/vendor_api.h"

enum {
    hipDeviceAttributeMaxGridDimX = 29,
    hipDeviceAttributeMultiprocessorCount = 63,
    hipDeviceAttributeMaxSharedMemoryPerBlock = 74,
    hipDeviceAttributeWarpSize = 87,
    hipMemoryTypeUnregistered = 0,
    hipMemoryTypeDevice = 2,
    hipMemcpyDefault = 4,
};

typedef struct {
    size_t before[145];
    char target[256];
    size_t after[7];
} device_properties;

typedef struct {
    int type, device;
    void *device_address, *host_address;
    int is_managed;
    unsigned flags;
} memory_properties;

static struct {
    vendor_api common;
    int (*take_last_error)(void);
    int (*get_device)(int *ordinal);
    int (*set_device)(int ordinal);
    int (*describe_device)(device_properties *properties, int ordinal);
    int (*describe_memory)(memory_properties *properties, const void *memory);
    int (*copy)(void *to, const void *from, size_t bytes, int direction, void *stream);
} hip;

static const library_symbol hip_symbols[] = {
    {"hipRuntimeGetVersion", &hip.common.version},
    {"hipInit", &hip.common.init},
    {"hipDrvGetErrorString", &hip.common.error_string},
    {"hipGetLastError", &hip.take_last_error},
    {"hipGetDeviceCount", &hip.common.device_count},
    {"hipDeviceGetAttribute", &hip.common.attribute},
    {"hipGetDevicePropertiesR0600", &hip.describe_device},
    {"hipGetDevice", &hip.get_device},
    {"hipSetDevice", &hip.set_device},
    {"hipThreadExchangeStreamCaptureMode", &hip.common.exchange_capture_mode},
    {"hipStreamIsCapturing", &hip.common.is_capturing},
    {"hipModuleLoadData", &hip.common.load_module},
    {"hipModuleUnload", &hip.common.unload_module},
    {"hipModuleGetFunction", &hip.common.function},
    {"hipModuleLaunchKernel", &hip.common.launch},
    {"hipMemPoolCreate", &hip.common.create_pool},
    {"hipMemPoolSetAttribute", &hip.common.set_pool_attribute},
    {"hipMallocFromPoolAsync", &hip.common.allocate},
    {"hipFreeAsync", &hip.common.release},
    {"hipMemcpyAsync", &hip.copy},
    {"hipStreamSynchronize", &hip.common.synchronize},
    {"hipDeviceSynchronize", &hip.common.synchronize_device},
    {"hipPointerGetAttributes", &hip.describe_memory},
};
