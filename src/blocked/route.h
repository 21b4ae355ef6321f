/* The route to cuSOLVER, which gives a whole GPU to one matrix. It takes the place of the blocked steps that
   factor, on a column-major copy, and the others still check the input and finish the results.
   Its getrf is left out, because a NaN, which an overflow can make, may hang it. */
#pragma once
#include "blocked/rooms.h"

typedef enum { POTRF, GEQRF, ORGQR, SYEVD, SYEVD_VALUES, ROUTINES } routine;

typedef struct {
    unsigned routines; /* a bit for each that will be called */
    int rows, columns;
    int q_columns; /* ORGQR's, which starts from the first min(rows, columns) */
    /* offer_route sets the rest. `vector` has room for 2 n scalars: tau, or values. */
    operand a, vector, info, workspace;
    size_t device_bytes, host_bytes;
} route;

/* If cuSOLVER is faster for the batch, is there, and can do this safely, calls `function` for one matrix
   after another. Unless the call `is_done` then, the caller goes on with the blocked steps. */
shoal_status offer_route(const blocked_run *whole, route *r, part_function *function, void *state,
                         bool *is_done);

/* In place, on the route's `a`. The symmetric ones read its lower triangle. */
shoal_status call_routine(const blocked_run *run, const route *r, routine which);
