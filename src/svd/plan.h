/* Which regime takes an SVD job, and in what shape. */
#pragma once
#include "device/context.h"
#include "kernel/regime.h"
#include "qr/team_plan.h"
#include "svd/job.h"

/* The threads that bring a matrix to bidiagonal form. A block is one team, or one warp of teams. With none,
   the blocked steps do it. */
typedef struct {
    int team_threads;
    int column_lanes; /* that share a column, a power of two */
} reducing_plan;

typedef struct {
    regime regime; /* LANE, or BLOCKED for a GPU's several kernels and for LAPACK */
    int threads, resident_blocks;
    team_plan compressing; /* if it has threads, the rest is for the problem that it leaves */
    bool triangulates;     /* likewise, for the R of a blocked QR */
    reducing_plan reducing;
    team_plan reflecting[2]; /* for each side; a block takes one that has no threads */
    int most_chunk;          /* of right-hand sides */
    i64 filling;             /* how many matrices keep the device busy */
    i64 least_shared;        /* the fewest right-hand sides that are worth a decomposition */
} svd_plan;

/* On a GPU it does not depend on the batch or the layouts, so that those cannot change a matrix's bits. */
svd_plan plan_svd(const shoal_context *context, shoal_type type, svd_form form, i64 matrices,
                  i64 right_hand_sides);

/* The shapes that compressing and triangulating leave. */
svd_form compressed_form(svd_form form);
svd_form triangle_form(svd_form form);

/* What a lanes' or a team's kernel takes on chip, in any layout. */
int svd_lane_bytes(int threads, int element_bytes, svd_form form);
int svd_team_bytes(const gpu_device *gpu, int element_bytes, int rows, int columns, int lines, grid team);
