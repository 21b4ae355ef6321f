/* Which regime takes an LU job, and in what shape. */
#pragma once
#include "device/gpu.h"
#include "kernel/regime.h"
#include "lu/job.h"

typedef struct {
    regime regime;
    int threads, resident_blocks;
    int lanes, warps, stage; /* a team: see team_rows.h and team_elimination.h */
    int most_chunk;          /* of right-hand sides */
    bool many_columns;       /* as in lu_form */
} gpu_plan;

/* It does not depend on the batch or the layouts, so that those cannot change a matrix's bits. */
gpu_plan plan_for_gpu(const gpu_device *gpu, shoal_type type, lu_form form, i64 right_hand_sides);

/* LANE, or BLOCKED for LAPACK. */
regime plan_for_cpu(shoal_type type, lu_form form, i64 matrices, i64 right_hand_sides);
