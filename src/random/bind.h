/* Checks a random function's arrays, and runs it. */
#pragma once
#include "random/job.h"
#include "shoal.h"

/* An array of this type, or with no array the bits of a number. */
typedef struct {
    const char *name;
    const shoal_array *array;
    shoal_type type;
    u64 constant;
} random_parameter;

typedef struct {
    int task;
    shoal_type drawn; /* the type that is sampled, which for a bool is its probability's */
    u64 offset;
    const shoal_array *key, *result;
    random_parameter parameter[2];
} random_call;

/* The result's type has been checked. */
shoal_status run_random(const shoal_context *context, random_call call);

/* The block function. `words` are the key's two, the counter's two and the block's two. */
shoal_status run_threefry(const shoal_context *context, const shoal_array words[6]);
