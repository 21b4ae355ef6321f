/* The CPU's threads share the chunks of each pass. The first pass writes no output, and finds bad input. */
#include "core/error.h"
#include "device/cpu.h"
#include "vbe/run.h"

static u64 sum_of_chunks(const offsets_job *job, int series, int count) {
    u64 sum = 0;
    for (int number = 0; number < count; number++) sum += job->sums[series * job->chunks + number];
    return sum;
}

static void add_chunk(const offsets_job *job, chunk c) {
    u64 sum = 0;
    for (int i = c.first; i < c.end; i++) sum += term_at(job, c.series, i);
    job->sums[c.series * job->chunks + c.number] = sum;
}

static void write_sums(const offsets_job *job, chunk c) {
    u64 sum = sum_of_chunks(job, c.series, c.number);
    for (int i = c.first; i < c.end; i++) {
        store_sum(job, c.series, i, (i64)sum);
        sum += term_at(job, c.series, i);
    }
}

static void pass_over(const void *given, i64 first, i64 count, void *scratch) {
    (void)scratch;
    const offsets_job job = *(const offsets_job *)given; /* a copy, which the stores cannot alias */
    for (i64 index = first; index < first + count; index++) {
        const chunk c = chunk_at(&job, (int)index);
        if (job.pass == ADD_CHUNKS) add_chunk(&job, c);
        if (job.pass == WRITE_SUMS) write_sums(&job, c);
        if (job.pass == REBASE_RANKS)
            for (int i = c.first; i < c.end; i++) rebase_rank(&job, i);
    }
}

static shoal_status check_totals(const offsets_job *job) {
    const bool samples_fit = sum_of_chunks(job, SAMPLES, job->chunks) <= LARGEST_INT32;
    if (samples_fit && sum_of_chunks(job, WIDTHS, job->chunks) <= LARGEST_INT32) return SHOAL_OK;
    for (int t = 0; t < job->features; t++) {
        if (feature_width(job, t) < 0)
            return fail(SHOAL_INVALID_ARGUMENT, "feature %d has the negative width %lld", t,
                        feature_width(job, t));
        for (int r = 0; r < job->ranks; r++)
            if (batch_size(job, t, r) < 0)
                return fail(SHOAL_INVALID_ARGUMENT, "feature %d has the negative batch size %lld at rank %d",
                            t, batch_size(job, t, r), r);
    }
    return fail(SHOAL_INVALID_ARGUMENT, "the %s add up to 2^31 or more",
                samples_fit ? "widths" : "batch sizes");
}

shoal_status run_offsets_on_cpu(const shoal_context *context, offsets_job job) {
    u64 sums[SERIES * MOST_CHUNKS] = {0};
    job.sums = sums;
    for (job.pass = 0; job.pass < PASSES; job.pass++) {
        TRY(run_on_cpu(context, &(cpu_work){pass_over, &job, chunks_in_pass(&job), .grain = 1,
                                            .cost = 2.0 * job.chunk_length}));
        if (job.pass == ADD_CHUNKS) TRY(check_totals(&job));
    }
    set_info(&job.info, 0);
    return SHOAL_OK;
}
