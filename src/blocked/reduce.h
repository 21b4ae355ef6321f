/* Launches the reductions to tridiagonal and bidiagonal form. */
#pragma once
#include "blocked/reduction.h"
#include "blocked/steps.h"

/* The plan changes bits, so it is the same for all parts of a batch. */
typedef struct {
    const gpu_device *gpu;
    shoal_type type;
    int rows, n;
    bool hermitian;
    i64 matrices;
    int most_blocks;     /* that may share a matrix */
    int relay;           /* as in reducing_job */
    int further_columns; /* that a matrix needs after its own */
} reducer;

/* For a batch whose parts hold up to `matrices`. */
reducer reducer_for(const gpu_device *gpu, shoal_type type, int rows, int n, bool hermitian, i64 matrices);

/* `panel_file` takes a panel in one launch, with a block for each matrix, and `step_file` takes one step with
   several. After each panel the rest is updated with the factors that they leave. */
shoal_status reduce(const blocked_run *run, const reducer *r, const char *panel_file, const char *step_file,
                    reducing_job job);
