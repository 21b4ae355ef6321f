/* What the blocked regime's own kernels receive. */
#pragma once
#include "blocked/job.h"
#include "cholesky/job.h"

typedef struct {
    batch_part part;
    operand a, l;
    int n;
    bool clears; /* the triangle above L */
} cholesky_window;

typedef struct {
    batch_part part;
    cholesky_job job;
    operand l;           /* the result, scratch, or the given factor */
    operand mark;        /* in place, its first entry is NaN if A had one or an Inf */
    operand routed_info; /* cuSOLVER's, if it made the factor */
} cholesky_steps;

INLINE bool is_in_place(const cholesky_job *job) {
    return job->form.task == FACTOR && job->a.data == job->result.data;
}
