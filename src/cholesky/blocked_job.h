/* What the blocked regime's own kernels receive. */
#pragma once
#include "blocked/job.h"
#include "cholesky/job.h"

/* A task of gpu_inspect.c, before a matrix is overwritten: a NaN or an Inf in it makes its first entry NaN.
 */
enum { SEARCH_IN_PLACE = SUBSTITUTE + 1 };

typedef struct {
    batch_part part;
    operand a, l;
    int n;
    bool clears; /* the triangle above L */
} cholesky_window;

typedef struct {
    batch_part part;
    cholesky_job job;
    operand l; /* the result, scratch, or the given factor */
} cholesky_steps;
