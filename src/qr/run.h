/* Runs a checked job, with a batch that is not empty and its layouts noted. */
#pragma once
#include "qr/job.h"
#include "shoal.h"

shoal_status run_qr_on_cpu(const shoal_context *context, shoal_type type, qr_job *job);
shoal_status run_qr_on_gpu(const shoal_context *context, shoal_type type, qr_job *job);
shoal_status run_qr_blocked(const shoal_context *context, shoal_type type, const qr_job *job);
