/* The running sums of a table of batch sizes, on any back end. There are three series, each cut into chunks.
   One pass adds up each chunk, a second writes the running sums, and a third makes the rank offsets count
   from the start of their own feature. */
#pragma once
#include "vbe/table.h"

/* The terms of each series, and then a 0 whose running sum is the total. */
enum {
    SAMPLES, /* B[t][r] at t (R + 1) + r, with a 0 to end each row */
    WIDTHS,  /* D[t] */
    OUTPUTS, /* B[t][r] D[t] at r T + t */
    SERIES
};
enum { ADD_CHUNKS, WRITE_SUMS, REBASE_RANKS, PASSES };

/* A GPU block has a thread for each chunk of a series. */
enum { MOST_CHUNKS = 256, SHORTEST_CHUNK = 1024 };

typedef struct {
    operand batch_sizes, widths, feature_offsets, rank_offsets, output_offsets, width_offsets, info;
    u64 *sums; /* of each chunk, a series after another */
    int features, ranks;
    int chunks, chunk_length, pass;
    bool wide_sizes, wide_widths; /* int64 */
} offsets_job;

typedef struct {
    int series, number, first, end;
} chunk;

INLINE int series_length(const offsets_job *job, int series) {
    return 1 + job->features * (series == SAMPLES ? job->ranks + 1 : series == WIDTHS ? 1 : job->ranks);
}

INLINE int chunks_in_pass(const offsets_job *job) {
    return job->chunks * (job->pass == REBASE_RANKS ? 1 : SERIES);
}

/* Those of a short series may be empty. */
INLINE chunk chunk_at(const offsets_job *job, int index) {
    const int series = index / job->chunks, number = index % job->chunks, first = number * job->chunk_length;
    const chunk result = {series, number, first,
                          first + MIN(series_length(job, series) - first, job->chunk_length)};
    return result;
}

INLINE i64 integer_at(const operand *table, bool wide, int row, int column) {
    return wide ? *int64_at(table, row, column) : *int32_at(table, row, column);
}

/* A negative or huge entry counts as 2^31. Totals then cannot wrap, and they alone show that input is bad. */
INLINE u64 capped(i64 entry) { return MIN((u64)entry, (u64)LARGEST_INT32 + 1); }

INLINE i64 batch_size(const offsets_job *job, int feature, int rank) {
    return integer_at(&job->batch_sizes, job->wide_sizes, feature, rank);
}

INLINE i64 feature_width(const offsets_job *job, int feature) {
    return integer_at(&job->widths, job->wide_widths, feature, 0);
}

INLINE u64 term_at(const offsets_job *job, int series, int index) {
    if (index == series_length(job, series) - 1) return 0;
    if (series == WIDTHS) return capped(feature_width(job, index));
    if (series == OUTPUTS) {
        const int feature = index % job->features;
        return capped(batch_size(job, feature, index / job->features)) * capped(feature_width(job, feature));
    }
    const int rank = index % (job->ranks + 1);
    return rank == job->ranks ? 0 : capped(batch_size(job, index / (job->ranks + 1), rank));
}

INLINE void store_sum(const offsets_job *job, int series, int index, i64 sum) {
    if (series == WIDTHS) *int32_at(&job->width_offsets, index, 0) = (int)sum;
    if (series == OUTPUTS) *int64_at(&job->output_offsets, index, 0) = sum;
    if (series != SAMPLES) return;
    const int feature = index / (job->ranks + 1), rank = index % (job->ranks + 1);
    if (rank == 0) *int32_at(&job->feature_offsets, feature, 0) = (int)sum;
    if (feature < job->features) *int32_at(&job->rank_offsets, feature, rank) = (int)sum;
}

/* The -1 that bad input leaves on a GPU stays. */
INLINE void rebase_rank(const offsets_job *job, int index) {
    const int feature = index / (job->ranks + 1), before = *int32_at(&job->feature_offsets, feature, 0);
    if (feature < job->features)
        *int32_at(&job->rank_offsets, feature, index % (job->ranks + 1)) -= MAX(before, 0);
}
