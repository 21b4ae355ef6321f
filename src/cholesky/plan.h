/* Which regime takes a Cholesky job, and in what shape. */
#pragma once
#include "cholesky/job.h"
#include "device/context.h"
#include "kernel/grid.h"
#include "kernel/regime.h"

typedef struct {
    regime regime; /* on the CPU, BLOCKED is LAPACK */
    int threads, resident_blocks;
    grid team;
    int most_chunk;   /* of right-hand sides */
    i64 filling;      /* how many matrices keep the device busy */
    int least_shared; /* the fewest right-hand sides that are worth a copy of the matrix */
} cholesky_plan;

/* On a GPU it does not depend on the batch or the layouts, so that those cannot change a matrix's bits. */
cholesky_plan plan_cholesky(const shoal_context *context, shoal_type type, cholesky_form form, i64 matrices,
                            i64 right_hand_sides);
