/* Runs a checked job, with a batch that is not empty and its layouts noted. */
#pragma once
#include "eigh/job.h"
#include "shoal.h"

shoal_status run_eigh_on_cpu(const shoal_context *context, shoal_type type, eigh_job *job);
shoal_status run_eigh_on_gpu(const shoal_context *context, shoal_type type, eigh_job *job);
shoal_status run_eigh_blocked(const shoal_context *context, shoal_type type, const eigh_job *job);
