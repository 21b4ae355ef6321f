/* Runs a checked job whose result is not empty. */
#pragma once
#include "shoal.h"
#include "syrk/job.h"

shoal_status run_syrk_on_cpu(const shoal_context *context, shoal_type type, syrk_job *job);
shoal_status run_syrk_on_gpu(const shoal_context *context, shoal_type type, syrk_job *job);
