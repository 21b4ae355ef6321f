/* Runs a checked job, with a batch that is not empty and its layouts noted. */
#pragma once
#include "shoal.h"
#include "svd/plan.h"

shoal_status run_svd_on_cpu(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan);
shoal_status run_svd_on_gpu(const shoal_context *context, shoal_type type, svd_job *job, svd_plan plan);
