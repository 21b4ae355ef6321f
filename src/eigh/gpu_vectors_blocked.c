/* GPU kernel: a block turns the tridiagonal form's real vectors into the matrix's own, in place, at any size.
 */
#include "eigh/job.h"
#include "eigh/phase.h"
#include "qr/blocked_reflectors.h"

INLINE void run(const eigh_job *job, i64 block) {
    const relay *part = &job->part;
    const int n = job->form.n;
    const view v = make_view((scalar *)(part->reflectors + block * part->reflector_bytes), 1, n);
    const view z = view_of(&job->batch, &job->vectors, part->first + block);
    if (barrier_any(saw_non_finite(probed(0, *z.data)))) return; /* it failed, and is all NaN */
    apply_reflectors(from(v, 1, 0), at(v, 0, n + 2), n - 1, n - 1, from(z, 1, 0), n, false);
    ROLLED_FOR (int j = thread_index(); j < n; j += THREADS) fix_phase(from(z, 0, j), n);
}

ENTRY(run, eigh_job)
