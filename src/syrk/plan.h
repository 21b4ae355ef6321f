/* Which regime takes a syrk job, and in what shape. `depth` is as in syrk_form. */
#pragma once
#include "device/gpu.h"
#include "syrk/tiling.h"

typedef struct {
    bool in_lanes;
    int threads, resident_blocks, depth;
    tiling tiling;
} syrk_gpu_plan;

/* It does not depend on the batch or the layouts, so that those cannot change a matrix's bits. */
/* The columns in a span, or k if they are too few to split. It changes bits, so the batch has no say. */
int plan_span(const gpu_device *gpu, int n, int k);

syrk_gpu_plan plan_syrk_for_gpu(const gpu_device *gpu, shoal_type type, int n, int k, i64 matrices);

typedef struct {
    bool in_lanes;
    int depth, tile;
} syrk_cpu_plan;

/* Every plan gives the same bits. */
syrk_cpu_plan plan_syrk_for_cpu(shoal_type type, const syrk_job *job, int threads);
