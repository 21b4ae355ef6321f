/* Integers in a range, as jax.random.randint makes them. Every product and sum wraps at a word. */
#pragma once
#include "kernel/elementwise.h"
#include "random/job.h"

/* A span of 0 stands for every word. */
typedef struct {
    word low, span;
    word inverse;    /* the largest word / span */
    word multiplier; /* (2^(WORD_BITS / 2) mod span)² mod span */
} integer_range;

/* Barrett's reduction, whose quotient is at most 1 short. */
INLINE word reduced(word x, integer_range range) {
    const word rest = x - high_product(x, range.inverse) * range.span;
    return MIN(rest, rest - range.span);
}

/* A bound, clipped to the result's type, as its distance above that type's least value. */
typedef struct {
    u64 rank;
    bool was_above;
} clipped_bound;

INLINE clipped_bound clipped(u64 bits, int bytes, bool is_signed, u64 least, u64 most) {
    const u64 sign = is_signed ? 1ULL << (8 * (bytes ? bytes : 8) - 1) : 0, value = (bits ^ sign) - sign;
    const bool negative = (bits & sign) != 0;
    const u64 inside = !negative ? MIN(value, most) : least ? MAX(value, least) : 0;
    const clipped_bound bound = {inside - least, !negative && value > most};
    return bound;
}

INLINE integer_range range_of(const random_job *job, random_form form, u64 minval, u64 maxval) {
    const u64 most = ~0ULL >> (64 - 8 * form.part_bytes + job->signed_result);
    const u64 least = job->signed_result ? ~most : 0;
    const clipped_bound low = clipped(minval, form.parameter_bytes[0], job->signed_parameter[0], least, most);
    const clipped_bound end = clipped(maxval, form.parameter_bytes[1], job->signed_parameter[1], least, most);
    integer_range range = {(word)(low.rank + least), 1, 0, 0};
    if (end.rank > low.rank) range.span = (word)(end.rank - low.rank + end.was_above);
    range.inverse = range.span ? ~(word)0 / range.span : 0;
    const word root = reduced((word)1 << WORD_BITS / 2, range);
    range.multiplier = reduced(root * root, range);
    return range;
}

INLINE word integer_in(integer_range range, word high, word low) {
    return range.low + reduced(reduced(high, range) * range.multiplier + reduced(low, range), range);
}
