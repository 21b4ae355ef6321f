/* GPU kernel: a thread brings one vector to the sign rule. */
#include "eigh/job.h"
#include "eigh/phase.h"
#include "kernel/simt.h"

INLINE void run(const eigh_job *job, i64 block) {
    const int n = job->form.n;
    const i64 own = block * THREADS + thread_index();
    if (own / n < job->part.count)
        fix_phase(from(view_of(&job->batch, &job->vectors, job->part.first + own / n), 0, own % n), n);
}

ENTRY(run, eigh_job)
