/* A checked call of the random functions, as kernels see it.

   Kernels are built for the TYPE whose parts are as wide as the arithmetic, and as many as a value has: F32
   for anything up to 32 bits, F64 for 64 bits, and the complex types for pairs, keys and blocks among them.
 */
#pragma once
#include "kernel/operand.h"
#include "kernel/words.h"

/* BLOCKS is the bare block function, whose parameters are the counter's words. */
enum { BLOCKS, SPLIT, BITS, UNIFORM, NORMAL, BERNOULLI, FINE_BERNOULLI, RANDINT };

/* The floating type that is drawn: TYPE's own, or one of 16 bits. */
enum { FULL_FORMAT, HALF_FORMAT, BFLOAT_FORMAT };

/* What a GPU kernel is compiled for. */
typedef struct {
    int task, format;
    int part_bytes;         /* in the result */
    int parameter_bytes[2]; /* 0 where `constant` stands in for an array */
    bool keys_have_offsets;
} random_form;

/* The batch is the result's elements in row-major order. Each run of `samples` of them is one key's stream,
   from `offset` on. Keys and values have an operand for each part. */
typedef struct {
    batch_shape batch;
    operand key[2], parameter[2], result[2];
    u64 constant[2], offset;
    i64 samples;
    i64 line;   /* runs of this length divide those, share their parameters, and have even steps */
    i64 chunks; /* a line has this many, each for one block of a GPU */
    int chunk;
    u32 one;
    bool signed_result, signed_parameter[2];
    random_form form;
    operand key_offset[2]; /* the high and low words that follow a key's own */
} random_job;

/* How many elements a GPU thread takes where lines are short. */
enum { ELEMENTS_OF_A_THREAD = 4 };

/* The place of an element among its key's samples. One key needs no division. */
INLINE i64 sample_of(const random_job *job, i64 element) {
    return element < job->samples ? element : element % job->samples;
}
