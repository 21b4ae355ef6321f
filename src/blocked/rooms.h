/* Scratch for the blocked algorithms: matrices whose rows are aligned, for part of a batch at a time. */
#pragma once
#include "blocked/steps.h"

typedef struct {
    operand *array;    /* is set for each part. Null if the room is not needed */
    i64 rows, columns; /* a vector has no columns */
    int element_bytes;
} room;

typedef shoal_status part_function(const blocked_run *run, void *state);

/* Calls `function` for each part of a batch, in as few as keep their rooms under `cap`, or else each matrix.
 */
shoal_status run_under_cap(const blocked_run *whole, i64 cap, const room *rooms, int count,
                           part_function *function, void *state);

/* With the cap on scratch. */
shoal_status run_in_parts(const shoal_context *context, shoal_type type, const batch_shape *batch,
                          i64 longest_side, const room *rooms, int count, part_function *function,
                          void *state);

/* Matrices that lie `bytes` apart in scratch that starts with the part's first. Its `data` may lie anywhere,
   and so tells nothing. */
operand in_scratch(const batch_part *part, char *scratch, i64 row_step, i64 column_step, i64 bytes);
