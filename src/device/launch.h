/* The one way to run a GPU kernel. */
#pragma once
#include "device/context.h"
#include "kernel/operand.h"

enum { MOST_CONSTANTS = 20 };

/* A macro that the kernel is compiled with. Only a number reaches the compiler; `name` is a literal. */
typedef struct {
    const char *name;
    int value;
} kernel_constant;

typedef struct {
    const char *file; /* an embedded source */
    int threads, shared_bytes;
    int resident_blocks; /* how many the compiler leaves registers for on one processor */
    int batch_dims;
    kernel_constant constants[MOST_CONSTANTS]; /* those that are used come first */
} kernel_spec;

/* Enqueues blocks 0 to blocks - 1, each given `job`, in as many grids as the device's limits require. */
shoal_status launch(const shoal_context *context, const kernel_spec *spec, const void *job, i64 blocks);

/* Launches as many workers for `matrices` as stay resident and have room for their scratch. `workers` is part
   of `job`, and has its scratch_bytes set. */
shoal_status launch_crew(const shoal_context *context, const kernel_spec *spec, const void *job, i64 matrices,
                         crew *workers);

/* How many blocks of `warps` warps stay on a processor if each thread has `registers` registers. */
int blocks_that_fit(int registers, int warps);

typedef struct {
    int threads, resident_blocks;
} occupancy;

/* For the lane regime, where each thread has a matrix of `held` registers. */
occupancy lane_blocks(const gpu_device *gpu, int held);
