/* GPU kernel: a thread writes one matrix's address. */
#include "kernel/simt.h"
#include "pointers/job.h"

INLINE void run(const pointers_job *job, i64 block) {
    const i64 index = block * THREADS + thread_index();
    if (index < job->batch.count) store_pointer(job, index);
}

ENTRY(run, pointers_job)
