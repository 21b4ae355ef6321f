/* Runs a checked job whose batch is not empty. */
#pragma once
#include "lu/job.h"
#include "shoal.h"

shoal_status run_lu_on_cpu(const shoal_context *context, shoal_type type, lu_job *job);
shoal_status run_lu_on_gpu(const shoal_context *context, shoal_type type, lu_job *job);
shoal_status run_lu_blocked(const shoal_context *context, shoal_type type, const lu_job *job);

/* When the batch alone makes fewer than `wanted` pieces of work, spans of at least `least` right-hand sides
   become a batch dimension. That job goes to `spans`, and `job` keeps the columns left over, and `info`.
   False if splitting would not pay. */
bool split_right_hand_sides(lu_job *job, i64 wanted, i64 least, lu_job *spans);
