/* The blocked steps on reflectors. */
#pragma once
#include "blocked/steps.h"
#include "qr/reflect_job.h"

/* In one launch. It fills in the job's `part`. */
shoal_status reflect(const blocked_run *run, reflect_job job);

/* Leaves `h` and R in place of a matrix of `columns`. */
shoal_status factor_in_place(const blocked_run *run, reflectors h, int columns);
