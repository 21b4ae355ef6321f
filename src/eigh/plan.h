/* Which method and regime take an eigh job, and in what shape. No GPU plan depends on the batch or the
   layouts, so that those cannot change a matrix's bits. */
#pragma once
#include "eigh/job.h"
#include "kernel/regime.h"
#include "qr/team_plan.h"

typedef struct {
    int threads, resident_blocks;
    bool on_chip;
} block_plan;

typedef struct {
    regime regime;
    block_plan main;                /* the lanes or Jacobi's blocks */
    team_plan reducing, reflecting; /* tridiagonal form and its vectors; a team has one grid for both */
} eigh_plan;

int faster_method(int n);

eigh_plan plan_eigh_for_gpu(const gpu_device *gpu, shoal_type type, eigh_form form);

/* What either of a team's kernels takes, in any layout. */
int eigh_team_bytes(const gpu_device *gpu, int element_bytes, eigh_form form, grid team);

/* LANE, or BLOCKED for one matrix at a time. */
regime plan_eigh_for_cpu(shoal_type type, eigh_form form, i64 matrices);
