/* The CPU checks the offsets, and only then writes the map. */
#include "core/error.h"
#include "device/cpu.h"
#include "vbe/faults.h"
#include "vbe/run.h"

typedef struct {
    const map_job *job;
    int *first_failure; /* the lowest check, so that threads do not change the message */
} inspection;

static void check_range(const void *given, i64 first, i64 count, void *scratch) {
    (void)scratch;
    const inspection *shared = given;
    const map_job job = *shared->job;
    const int end = (int)(first + count);
    int check = (int)first;
    while (check < end && fault_of(&job, check) == NO_FAULT) check++;
    if (check == end) return;
    int known = __atomic_load_n(shared->first_failure, __ATOMIC_RELAXED);
    while (check < known && !__atomic_compare_exchange_n(shared->first_failure, &known, check, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static shoal_status explain(const map_job *job, int check) {
    const shoal_status bad = SHOAL_INVALID_ARGUMENT;
    const pair p = check ? subject_of(job, check) : (pair){0, 0};
    const int t = p.feature, r = p.rank;
    switch (fault_of(job, check)) {
    case NOT_FROM_ZERO:
        return fail(bad, "the feature offsets start at %d, expected 0", feature_offset(job, 0));
    case WRONG_TOTAL:
        return fail(bad, "the feature offsets end at %d, but the results have %d samples",
                    feature_offset(job, job->features), job->samples);
    case RANKS_DISAGREE:
        return fail(bad, "the rank offsets of feature %d run from %d to %d, expected 0 to %lld", t,
                    rank_offset(job, t, 0), rank_offset(job, t, job->ranks),
                    (i64)feature_offset(job, t + 1) - feature_offset(job, t));
    case FEATURE_TOO_LARGE:
        return fail(bad, "feature number %d does not fit %d bits", t, 32 - job->sample_bits);
    case SAMPLE_TOO_LARGE:
        return fail(bad, "sample number %d of feature %d does not fit %d bits",
                    rank_offset(job, t, job->ranks) - 1, t, job->sample_bits);
    case BAD_WIDTH:
        return fail(bad, "the width offsets of feature %d, %d and %d, are negative or decrease", t,
                    width_offset(job, t), width_offset(job, t + 1));
    case NEGATIVE_BATCH: return fail(bad, "the rank offsets of feature %d decrease at rank %d", t, r);
    case BAD_BLOCK_START:
        return fail(bad, "the block of feature %d and rank %d starts at %lld, and must lie from 0 to 2^63", t,
                    r, block_start(job, p));
    default:
        return fail(bad,
                    "the output offsets of feature %d and rank %d are not the running sum of batch × width",
                    t, r);
    }
}

static void write_packed(const segment *s, int first, int end, i64 *rows, int *words) {
    u64 row = row_of(s, first); /* a sum vectorises on any processor, and a 64-bit product does not */
    for (int sample = first; sample < end; sample++, row += s->width) {
        rows[sample] = (i64)row;
        words[sample] = word_of(s, sample);
    }
}

static pair next_pair(const map_job *job, pair p) {
    return p.rank + 1 < job->ranks ? (pair){p.feature, p.rank + 1} : (pair){p.feature + 1, 0};
}

static void write_range(const void *given, i64 first, i64 count, void *scratch) {
    (void)scratch;
    const map_job job = *(const map_job *)given; /* a copy, which the stores cannot alias */
    const bool packed = job.row_output_offsets.row_step == sizeof(i64) && job.b_t_map.row_step == sizeof(int);
    const int end = (int)(first + count);
    for (segment s = find_segment(&job, (int)first);; s = segment_of(&job, next_pair(&job, s.owner))) {
        const int from = MAX(s.first, (int)first), to = MIN(s.end, end);
        if (packed)
            write_packed(&s, from, to, (i64 *)job.row_output_offsets.data, (int *)job.b_t_map.data);
        else
            for (int i = from; i < to; i++) store_sample(&job, i, row_of(&s, i), word_of(&s, i));
        if (to == end) return;
    }
}

shoal_status run_map_on_cpu(const shoal_context *context, const map_job *job) {
    const int checks = check_count(job);
    int first_failure = checks;
    const inspection shared = {job, &first_failure};
    TRY(run_on_cpu(context, &(cpu_work){check_range, &shared, checks, .grain = 1, .cost = 3}));
    if (first_failure < checks) return explain(job, first_failure);
    if (job->samples > 0)
        TRY(run_on_cpu(context, &(cpu_work){write_range, job, job->samples, .grain = 16,
                                            .cost = 0.5 + 3.0 * checks / job->samples}));
    set_info(&job->info, 0);
    return SHOAL_OK;
}
