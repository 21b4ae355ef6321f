/* Launches divide and conquer. */
#pragma once
#include "device/launch.h"
#include "divide/job.h"

typedef struct {
    kernel_spec spec;
    int teams;         /* matrices in a block */
    i64 scratch_bytes; /* for each matrix */
} divider;

/* For `job`'s size and batch. Results have the complex or real `type`. */
divider divider_for(const gpu_device *gpu, shoal_type type, const divide_job *job, bool singular,
                    bool vectors);

shoal_status launch_divider(const shoal_context *context, const divider *d, const divide_job *job);
