/* Runs a checked job whose result is not empty. `build` is the kernel's TYPE. */
#pragma once
#include "random/job.h"
#include "shoal.h"

shoal_status run_random_on_cpu(const shoal_context *context, shoal_type build, random_job *job);
shoal_status run_random_on_gpu(const shoal_context *context, shoal_type build, random_job *job);
