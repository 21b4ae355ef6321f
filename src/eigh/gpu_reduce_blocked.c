/* GPU kernel: a block takes a panel of one matrix to tridiagonal form. The update of the later columns is
   left to the next launch. */
#include "blocked/vector_product.h"
#include "eigh/tridiagonal_step.h"

INLINE void run(const reducing_job *job, i64 block) {
    const int n = job->n, first = job->k;
    const reduction r = reduction_of(job, block, 0);
    start_panel(r, first);
    ROLLED_FOR (int k = first; k < first + REDUCING_PANEL; k++) {
        barrier();
        if (k == n - 1) {
            if (thread_index() == 0) r.diagonals[k] = real_part(r.v[k]);
            break;
        }
        const scalar tau = reflect_column(r, k, true);
        const region later = {k + 1, n, k + 1, n};
        add_product(r.a, later, HERMITIAN, k - first, k % 2, r.v, r.p);
        catch_up(r, k + 1, k - first, range_of(k + 1, n));
        finish_step(r, k + 1, k - first, tau);
    }
}

ENTRY(run, reducing_job)
