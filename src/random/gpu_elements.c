/* GPU kernel: every element has its own key and parameters. */
#include "random/thread.h"

INLINE value value_at(const random_job *job, i64 element) {
    const source from = source_at(job, element);
    if (TASK == BLOCKS) {
        const pair counter = pair_of((u32)parameter_at(job, compiled_form(), 0, element),
                                     (u32)parameter_at(job, compiled_form(), 1, element));
        return draw(from, counter, counter, 0);
    }
    const u64 sample = place_of(job, element);
    return draw(from, counter_at(job, 0, sample), counter_at(job, 1, sample), 0);
}

/* No store or branch comes between a thread's loads, so they are in flight together. Past the end it repeats
   its first element, which no other thread may replace. */
INLINE void run(const random_job *job, i64 block) {
    const i64 first = block * THREADS * ELEMENTS_OF_A_THREAD + thread_index();
    if (first >= job->batch.count) return;
    value values[ELEMENTS_OF_A_THREAD];
    i64 elements[ELEMENTS_OF_A_THREAD];
    UNROLLED_FOR (int i = 0; i < ELEMENTS_OF_A_THREAD; i++) {
        elements[i] = first + i * THREADS < job->batch.count ? first + i * THREADS : first;
        values[i] = value_at(job, elements[i]);
    }
    UNROLLED_FOR (int i = 0; i < ELEMENTS_OF_A_THREAD; i++)
        UNROLLED_FOR (int part = 0; part < PARTS; part++)
            store_unsigned(matrix_at(&job->batch, &job->result[part], elements[i]), PART_BYTES,
                           values[i].part[part]);
}

ENTRY(run, random_job)
