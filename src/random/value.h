/* Which blocks an element takes, and what it makes of them. Every back end goes through here. */
#pragma once
#include "random/floats.h"
#include "random/integers.h"
#include "random/threefry.h"

/* Some tasks draw from two streams: those of the key's two children, or two stretches of its own. */
INLINE bool splits_key(int task) { return task == RANDINT || (task == NORMAL && IS_COMPLEX); }
INLINE int streams_of(int task) { return splits_key(task) || task == FINE_BERNOULLI ? 2 : 1; }

INLINE pair stream_key(int task, pair key, int stream, u32 one) {
    return splits_key(task) ? threefry(key, pair_of(0, stream), one) : key;
}

INLINE u64 stream_start(const random_job *job, int task, int stream) {
    return job->offset + (task == FINE_BERNOULLI && stream ? job->samples : 0);
}

INLINE pair key_at(const random_job *job, i64 element) {
    return pair_of(*(const u32 *)matrix_at(&job->batch, &job->key[0], element),
                   *(const u32 *)matrix_at(&job->batch, &job->key[1], element));
}

INLINE u64 key_offset_at(const random_job *job, random_form form, i64 element) {
    if (!form.keys_have_offsets) return 0;
    return (u64) * (const u32 *)matrix_at(&job->batch, &job->key_offset[0], element) << 32 |
           *(const u32 *)matrix_at(&job->batch, &job->key_offset[1], element);
}

INLINE u64 parameter_at(const random_job *job, random_form form, int which, i64 element) {
    if (!form.parameter_bytes[which]) return job->constant[which];
    return load_unsigned(matrix_at(&job->batch, &job->parameter[which], element),
                         form.parameter_bytes[which]);
}

/* What elements with the same parameters share. */
typedef struct {
    real low, width; /* `low` is also a probability */
    integer_range range;
} limits;

INLINE limits limits_of(const random_job *job, random_form form, u64 first, u64 second) {
    limits result = {decoded(form.format, (word)first), 0, {0, 0, 0, 0}};
    if (form.task == UNIFORM)
        result.width = interval_width(form.format, result.low, decoded(form.format, (word)second));
    if (form.task == RANDINT) result.range = range_of(job, form, first, second);
    return result;
}

INLINE word word_of(pair block) {
    return IS_DOUBLE ? (word)((u64)block.first << 32 | block.second) : block.first ^ block.second;
}

/* The bits of a part of the value. `other` is the second stream's block. */
INLINE word value_of(random_form form, limits within, pair block, pair other, int part) {
    const int format = form.format;
    const word bits = word_of(block);
    switch (form.task) {
    case BITS: return bits;
    case UNIFORM: return encoded(format, product_sum(fraction(format, bits), within.width, within.low));
    case NORMAL:
        if (IS_COMPLEX) return encoded(format, narrow_normal(format, part ? word_of(other) : bits));
        return encoded(format, standard_normal(format, bits));
    case BERNOULLI: return fraction(format, bits) < within.low;
    case FINE_BERNOULLI: return finely_below(format, bits, word_of(other), within.low);
    case RANDINT: return integer_in(within.range, bits, word_of(other));
    default: return part ? block.second : block.first;
    }
}
