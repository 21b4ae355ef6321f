/* GPU kernel: a thread solves for one right-hand side, if its matrix was refused. */
#include "kernel/simt.h"
#include "triangular/trsm.h"

INLINE void run(const trsm_job *job, i64 block) {
    const i64 index = block * THREADS + thread_index(), matrix = index / job->columns;
    if (matrix < job->batch.count && was_refused(job, matrix))
        substitute_column(job, matrix, index % job->columns);
}

ENTRY(run, trsm_job)
