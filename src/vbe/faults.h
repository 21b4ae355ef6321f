/* What can be wrong with the offsets, as checks that are independent of one another: one of the whole, one of
   each feature, and one of each pair. If all pass, the segments tile the samples. */
#pragma once
#include "vbe/map.h"

typedef enum {
    NO_FAULT,
    NOT_FROM_ZERO,
    WRONG_TOTAL,
    RANKS_DISAGREE,
    FEATURE_TOO_LARGE,
    SAMPLE_TOO_LARGE,
    BAD_WIDTH,
    NEGATIVE_BATCH,
    BAD_BLOCK_START,
    OUTPUT_DISAGREES
} fault;

/* FBGEMM's callers fill the width offsets with -1 when they want only b_t_map. Their output offsets then mean
   nothing. */
INLINE bool has_no_widths(const map_job *job) {
    return job->width_offsets.data && width_offset(job, 0) == -1;
}

INLINE fault fault_of_whole(const map_job *job) {
    if (feature_offset(job, 0) != 0) return NOT_FROM_ZERO;
    return feature_offset(job, job->features) == job->samples ? NO_FAULT : WRONG_TOTAL;
}

INLINE fault fault_of_feature(const map_job *job, int feature) {
    const i64 samples = (i64)feature_offset(job, feature + 1) - feature_offset(job, feature);
    const int first = rank_offset(job, feature, 0), end = rank_offset(job, feature, job->ranks);
    if (first != 0 || end != samples) return RANKS_DISAGREE;
    if (samples > 0 && (i64)feature >> (32 - job->sample_bits)) return FEATURE_TOO_LARGE;
    if (samples > (i64)1 << job->sample_bits) return SAMPLE_TOO_LARGE;
    if (!job->width_offsets.data) return NO_FAULT;
    const int from = width_offset(job, feature), to = width_offset(job, feature + 1);
    return (has_no_widths(job) ? to == -1 : from >= 0 && to >= from) ? NO_FAULT : BAD_WIDTH;
}

INLINE fault fault_of_pair(const map_job *job, pair p) {
    const i64 samples = (i64)rank_offset(job, p.feature, p.rank + 1) - rank_offset(job, p.feature, p.rank);
    const u64 start = block_start(job, p), end = start + (u64)samples * width_of(job, p.feature);
    if (samples < 0) return NEGATIVE_BATCH;
    if (job->block_starts.data) return (start | end) >> 63 ? BAD_BLOCK_START : NO_FAULT;
    const int index = output_index(job, p);
    const bool agrees =
        end == (u64)*int64_at(&job->output_offsets, index + 1, 0) && (index > 0 || start == 0);
    return agrees || has_no_widths(job) ? NO_FAULT : OUTPUT_DISAGREES;
}

INLINE int check_count(const map_job *job) { return 1 + job->features * (job->ranks + 1); }

/* What a check other than the first is about. A rank of -1 stands for the whole feature. */
INLINE pair subject_of(const map_job *job, int check) {
    const unsigned index = check - 1, features = job->features;
    const pair p = {(int)(index % features), (int)(index / features) - 1};
    return p;
}

INLINE fault fault_of(const map_job *job, int check) {
    if (check == 0) return fault_of_whole(job);
    const pair p = subject_of(job, check);
    return p.rank < 0 ? fault_of_feature(job, p.feature) : fault_of_pair(job, p);
}
