/* A GPU thread's draws, which stay in registers. */
#pragma once
#include "kernel/simt.h"
#include "random/value.h"

INLINE random_form compiled_form(void) {
    const random_form form = {TASK, FORMAT, PART_BYTES, {FIRST_BYTES, SECOND_BYTES}, KEY_OFFSETS};
    return form;
}

/* All that an element needs but its counters. */
typedef struct {
    pair key[2];
    limits within;
    u32 one;
} source;

INLINE source source_at(const random_job *job, i64 element) {
    const random_form form = compiled_form();
    const pair key = key_at(job, element);
    const source result = {
        {stream_key(TASK, key, 0, job->one), stream_key(TASK, key, 1, job->one)},
        limits_of(job, form, parameter_at(job, form, 0, element), parameter_at(job, form, 1, element)),
        job->one};
    return result;
}

typedef struct {
    word part[PARTS];
} value;

INLINE value draw(source from, pair counter, pair other_counter, u32 ahead) {
    const pair block = threefry_ahead(from.key[0], counter, ahead, from.one);
    const pair other =
        streams_of(TASK) > 1 ? threefry_ahead(from.key[1], other_counter, ahead, from.one) : block;
    value result;
    UNROLLED_FOR (int part = 0; part < PARTS; part++)
        result.part[part] = value_of(compiled_form(), from.within, block, other, part);
    return result;
}

/* The place of an element in its key's stream, counted from the call's offset. */
INLINE u64 place_of(const random_job *job, i64 element) {
    return key_offset_at(job, compiled_form(), element) + sample_of(job, element);
}

INLINE pair counter_at(const random_job *job, int stream, u64 sample) {
    return counter_of(stream_start(job, TASK, stream) + sample);
}
