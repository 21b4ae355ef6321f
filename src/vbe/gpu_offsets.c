/* GPU kernel: a block makes one pass over one chunk. Bad input gives -1 in every output. */
#include "vbe/block_scan.h"
#include "vbe/offsets.h"

enum { TERMS_OF_A_THREAD = 4 };

INLINE void add_chunk(const offsets_job *job, chunk c) {
    u64 sum = 0;
    FOR_BY_4 (int i = c.first + thread_index(); i < c.end; i += THREADS) sum += term_at(job, c.series, i);
    sum = block_scan(sum).total;
    if (thread_index() == 0) job->sums[c.series * job->chunks + c.number] = sum;
}

INLINE u64 sum_of_chunks(const offsets_job *job, int series, int count) {
    return block_scan(thread_index() < count ? job->sums[series * job->chunks + thread_index()] : 0).total;
}

INLINE void write_sums(const offsets_job *job, chunk c) {
    if (c.first >= c.end) return;
    const bool bad = sum_of_chunks(job, SAMPLES, job->chunks) > LARGEST_INT32 ||
                     sum_of_chunks(job, WIDTHS, job->chunks) > LARGEST_INT32;
    if (c.series == SAMPLES && c.number == 0 && thread_index() == 0)
        set_info(&job->info, bad ? BAD_OFFSETS : 0);
    u64 carried = sum_of_chunks(job, c.series, c.number);
    for (int first = c.first; first < c.end; first += THREADS * TERMS_OF_A_THREAD) {
        const int own = first + thread_index() * TERMS_OF_A_THREAD;
        u64 partial[TERMS_OF_A_THREAD + 1] = {0};
        UNROLLED_FOR (int k = 0; k < TERMS_OF_A_THREAD; k++)
            partial[k + 1] = partial[k] + (own + k < c.end ? term_at(job, c.series, own + k) : 0);
        const scanned sums = block_scan(partial[TERMS_OF_A_THREAD]);
        UNROLLED_FOR (int k = 0; k < TERMS_OF_A_THREAD; k++)
            if (own + k < c.end)
                store_sum(job, c.series, own + k, bad ? -1 : (i64)(carried + sums.before + partial[k]));
        carried += sums.total;
    }
}

INLINE void run(const offsets_job *job, i64 block) {
    const chunk c = chunk_at(job, (int)block);
    if (job->pass == ADD_CHUNKS) add_chunk(job, c);
    if (job->pass == WRITE_SUMS) write_sums(job, c);
    if (job->pass == REBASE_RANKS)
        for (int i = c.first + thread_index(); i < c.end; i += THREADS) rebase_rank(job, i);
}

ENTRY(run, offsets_job)
