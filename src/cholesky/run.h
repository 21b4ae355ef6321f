/* Runs a checked job whose batch is not empty. */
#pragma once
#include "cholesky/job.h"
#include "cholesky/plan.h"
#include "shoal.h"

shoal_status run_cholesky_on_cpu(const shoal_context *context, shoal_type type, cholesky_job *job,
                                 cholesky_plan plan);
shoal_status run_cholesky_on_gpu(const shoal_context *context, shoal_type type, cholesky_job *job,
                                 cholesky_plan plan);
shoal_status run_cholesky_blocked(const shoal_context *context, shoal_type type, const cholesky_job *job);
