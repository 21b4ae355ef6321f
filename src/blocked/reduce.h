/* Launches the reductions to tridiagonal and bidiagonal form. */
#pragma once
#include "blocked/reduction.h"
#include "blocked/steps.h"

/* Takes each panel through the kernel `file`, and then updates the rest with the factors that it leaves. */
shoal_status reduce(const blocked_run *run, const char *file, reducing_job job, bool hermitian);
