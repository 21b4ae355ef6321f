/* Launches divide and conquer. */
#pragma once
#include "device/launch.h"
#include "divide/job.h"

typedef struct {
    kernel_spec spec;
    int teams;         /* matrices in a block */
    i64 scratch_bytes; /* for each matrix */
    shoal_type type;
    bool singular;
    int sets;
} divider;

/* Vectors are stored as `type`, which may be complex. */
divider divider_for(const gpu_device *gpu, shoal_type type, int n, int batch_dims, bool singular,
                    bool vectors);

shoal_status launch_divider(const shoal_context *context, const divider *d, const divide_job *job);
