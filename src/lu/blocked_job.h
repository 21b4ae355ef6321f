/* What the blocked regime's own kernels receive, and the shared memory that the host sizes their launches by.
 */
#pragma once
#include "blocked/job.h"
#include "lu/job.h"

typedef struct {
    batch_part part;
    lu_job job;      /* its pivots may be in scratch */
    operand lu;      /* the result, scratch, or the given factors */
    operand origins; /* for each row of P A, its row in A */
    int first;       /* the column at which the window starts */
    int k, width;    /* the panel in hand */
} lu_steps;

/* Applies pivots `first` to `end` - 1 to the rows of `x`. */
typedef struct {
    lu_steps steps;
    operand x;
    i64 columns;
    int first, end;
} exchange_job;

/* Pivots that are followed at once, at most. */
enum { MOST_EXCHANGES = 32, EXCHANGE_BYTES = 3 * MOST_EXCHANGES * 4 };

/* Each warp offers a row, with its claim and place, for even and for odd steps. */
INLINE int panel_bytes(int warps, int width, int size) {
    return EXCHANGE_BYTES + 2 * warps * (width * size + 16);
}

/* How many rows of a column a thread moves, and so how many threads share the column. */
enum { MOVES_OF_A_THREAD = 16, EXCHANGE_DOWN = 2 * MOST_EXCHANGES / MOVES_OF_A_THREAD };
