/* OpenBLAS, which serves the CPU's larger matrices, one to a thread. */
#pragma once
#include "device/cpu.h"

/* The symbol of a function of OpenBLAS, whose wheel gives them all a prefix. */
#define OPENBLAS(name) JOIN(OPENBLAS_PREFIX, name)

/* As run_on_cpu, with OpenBLAS's own threads off meanwhile. */
shoal_status run_with_openblas(const shoal_context *context, cpu_work work);
