/* GPU kernel: a block writes a tile of the map, from offsets that are checked afterwards. The whole table is
   searched once for each span. A sample searches only if its pair lies strictly within its span. */
#include "kernel/simt.h"
#include "vbe/map.h"

INLINE void run(const map_job *job, i64 block) {
    const int thread = thread_index(), first = (int)block * TILE;
    if (block == 0 && thread == 0) set_info(&job->info, 0);
    if (job->samples == 0 || job->features == 0 || job->ranks == 0) return;

    segment *marks = (segment *)shared_memory();
    if (thread <= SPANS_IN_TILE)
        marks[thread] = find_segment(job, MIN(first + thread * SPAN, job->samples - 1));
    barrier();

    const int count = MIN(job->samples - first, TILE);
    ROLLED_FOR (int i = thread; i < count; i += THREADS) {
        const int sample = first + i;
        const segment *mark = marks + (unsigned)i / SPAN;
        segment own = mark[0];
        if (sample >= own.end)
            own = sample >= mark[1].first ? mark[1] : find_between(job, sample, own.owner, mark[1].owner);
        store_sample(job, sample, row_of(&own, sample), word_of(&own, sample));
    }
}

ENTRY(run, map_job)
