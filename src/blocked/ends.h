/* Launches the steps at the two ends of eigh and the SVD. They fill in each job's `part`. */
#pragma once
#include "blocked/ends_job.h"
#include "blocked/steps.h"

shoal_status scale_matrices(const blocked_run *run, scale_job job);
shoal_status fix_signs(const blocked_run *run, sign_job job);
