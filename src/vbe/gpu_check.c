/* GPU kernel: checks the offsets once the map is written. A block that finds a fault overwrites all of the
   map by itself, so that good offsets need no flag, no scratch and no third launch. */
#include "kernel/simt.h"
#include "vbe/faults.h"

INLINE void run(const map_job *job, i64 block) {
    bool bad = false;
    for (i64 check = block * THREADS + thread_index(); check < check_count(job);
         check += job->checkers * THREADS)
        bad |= fault_of(job, (int)check) != NO_FAULT;
    if (!barrier_any(bad)) return;
    if (thread_index() == 0) set_info(&job->info, BAD_OFFSETS);
    for (int sample = thread_index(); sample < job->samples; sample += THREADS)
        store_sample(job, sample, -1, -1);
}

ENTRY(run, map_job)
