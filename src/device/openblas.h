/* OpenBLAS, which serves the CPU's larger matrices. */
#pragma once
#include "device/cpu.h"

/* The symbol of a function of OpenBLAS, whose wheel gives them all a prefix. */
#define OPENBLAS(name) JOIN(OPENBLAS_PREFIX, name)

/* Within a kernel's file: the BLAS or LAPACK routine for its type. */
#if TYPE == F32
#define ROUTINE(name) OPENBLAS(s##name##_)
#elif TYPE == F64
#define ROUTINE(name) OPENBLAS(d##name##_)
#elif TYPE == C64
#define ROUTINE(name) OPENBLAS(c##name##_)
#else
#define ROUTINE(name) OPENBLAS(z##name##_)
#endif

/* As run_on_cpu, with threads over the batch or, for a few large matrices, inside OpenBLAS. Never both. */
shoal_status run_with_openblas(const shoal_context *context, cpu_work work);

/* Within a kernel that it runs: whether the threads are inside. */
bool is_openblas_threaded(void);
