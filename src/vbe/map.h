/* The map from samples to the output, on any back end. Whatever the offsets hold, reads stay inside them. */
#pragma once
#include "vbe/table.h"

/* `block_starts` has no data unless the caller gave it, nor `width_offsets` with nobag. */
typedef struct {
    operand feature_offsets, rank_offsets, output_offsets, width_offsets, block_starts;
    operand row_output_offsets, b_t_map, info;
    int features, ranks, samples;
    int width, sample_bits;
    int checkers; /* GPU blocks that share the checks */
} map_job;

typedef struct {
    int feature, rank;
} pair;

/* A pair's samples, `first` to `end` - 1. Both results are linear in a sample's number, and `row` and `word`
   are what they would be at number 0. */
typedef struct {
    u64 row;
    unsigned width, word;
    int first, end;
    pair owner;
} segment;

/* A GPU block writes a tile of spans, and keeps the segment in which each span starts. */
enum { SPAN = 32, SPANS_IN_TILE = 128, TILE = SPAN * SPANS_IN_TILE };

INLINE int feature_offset(const map_job *job, int feature) {
    return *int32_at(&job->feature_offsets, feature, 0);
}

INLINE int rank_offset(const map_job *job, int feature, int rank) {
    return *int32_at(&job->rank_offsets, feature, rank);
}

INLINE int width_offset(const map_job *job, int feature) {
    return *int32_at(&job->width_offsets, feature, 0);
}

INLINE unsigned width_of(const map_job *job, int feature) {
    if (!job->width_offsets.data) return job->width;
    return (unsigned)width_offset(job, feature + 1) - (unsigned)width_offset(job, feature);
}

INLINE int output_index(const map_job *job, pair p) { return p.rank * job->features + p.feature; }

INLINE i64 block_start(const map_job *job, pair p) {
    return *(job->block_starts.data ? int64_at(&job->block_starts, p.rank, p.feature)
                                    : int64_at(&job->output_offsets, output_index(job, p), 0));
}

INLINE segment segment_of(const map_job *job, pair p) {
    const unsigned before = feature_offset(job, p.feature), width = width_of(job, p.feature);
    const unsigned first = before + rank_offset(job, p.feature, p.rank);
    const segment result = {(u64)block_start(job, p) - (u64)first * width,           width,
                            (unsigned)((u64)p.feature << job->sample_bits) - before, (int)first,
                            (int)(before + rank_offset(job, p.feature, p.rank + 1)), p};
    return result;
}

INLINE i64 row_of(const segment *s, int sample) { return (i64)(s->row + (u64)(unsigned)sample * s->width); }
INLINE int word_of(const segment *s, int sample) { return (int)(s->word + (unsigned)sample); }

INLINE void store_sample(const map_job *job, int sample, i64 row, int word) {
    *int64_at(&job->row_output_offsets, sample, 0) = row;
    *int32_at(&job->b_t_map, sample, 0) = word;
}

/* The last of entries `low` to `high` that is at most `target`, which passes over empty batches. */
INLINE int last_at_most(const char *offsets, i64 step, int low, int high, int target) {
    while (low < high) {
        const int middle = high - (int)((unsigned)(high - low) / 2);
        const bool reached = *(const int *)(offsets + middle * step) <= target;
        low = reached ? middle : low;
        high = reached ? high : middle - 1;
    }
    return low;
}

/* The segment of a sample whose pair is one of `low` to `high`. */
INLINE segment find_between(const map_job *job, int sample, pair low, pair high) {
    pair p;
    p.feature = last_at_most(job->feature_offsets.data, job->feature_offsets.row_step, low.feature,
                             high.feature, sample);
    p.rank = last_at_most(entry_at(&job->rank_offsets, p.feature, 0), job->rank_offsets.column_step,
                          p.feature == low.feature ? low.rank : 0,
                          p.feature == high.feature ? high.rank : job->ranks - 1,
                          (int)((unsigned)sample - (unsigned)feature_offset(job, p.feature)));
    return segment_of(job, p);
}

INLINE segment find_segment(const map_job *job, int sample) {
    const pair first = {0, 0}, last = {job->features - 1, job->ranks - 1};
    return find_between(job, sample, first, last);
}
