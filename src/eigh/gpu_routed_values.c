/* GPU kernel: a block undoes the scaling of cuSOLVER's eigenvalues, and settles the matrix's `info`. */
#include "blocked/inspect.h"
#include "eigh/routed_job.h"

INLINE void run(const routed_eigh *routed, i64 block) {
    const eigh_job *job = &routed->job;
    const i64 index = routed->first + block, n = job->form.n;
    const real *scaled_values = (const real *)matrix_at(&job->batch, &routed->diagonals, index),
               up = scaled_values[2 * n - 1];
    const int info = saw_non_finite(up * 0)                                       ? NOT_FINITE
                     : *(const int *)matrix_at(&job->batch, &routed->info, index) ? NO_CONVERGENCE
                                                                                  : 0;
    if (thread_index() == 0) store_info(&job->batch, &job->info, index, info);
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        *(real *)element_at(&job->batch, &job->values, index, k, 0) =
            info ? real_nan() : (scaled_values[k] + 0) * up;
    if (info && job->form.vectors) fill_with_nan(view_of(&job->batch, &job->vectors, index), n, n);
}

ENTRY(run, routed_eigh)
