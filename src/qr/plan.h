/* Which regime takes a QR job, and in what shape. */
#pragma once
#include "device/gpu.h"
#include "kernel/grid.h"
#include "kernel/regime.h"
#include "qr/job.h"

typedef struct {
    regime regime;
    int threads, resident_blocks;
    grid team;
} qr_plan;

/* It does not depend on the batch or the layouts, so that those cannot change a matrix's bits. */
qr_plan plan_qr_for_gpu(const gpu_device *gpu, shoal_type type, qr_form form);

/* What a team's kernel takes, in any layout. */
int qr_team_bytes(const gpu_device *gpu, int element_bytes, qr_form form, grid team);

/* LANE, or BLOCKED for LAPACK. */
regime plan_qr_for_cpu(shoal_type type, qr_form form, i64 matrices);
