/* GPU kernel: a block has a tile's rows of a substitute_job, and takes their columns in turn, left-looking.
 */
#include "blocked/tile_triangle.h"

INLINE void run(const substitute_job *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const i64 down = CEIL_DIV(job->rows, TILE), index = job->part.first + block / down,
              top = block % down * TILE;
    const int n = job->n, rows = (int)MIN(job->rows - top, TILE);
    const int zeros = job->staircase ? (int)MAX(top - job->first_step, 0) : 0,
              start = MAX(job->solved, zeros);
    ROLLED_FOR (int turn = start; turn < n; turn += WIDTH) {
        const int k = BACKWARD ? (n - 1) / WIDTH * WIDTH - turn : turn, width = MIN(n - k, WIDTH);
        const int known = BACKWARD ? k + width : zeros;
        const view x = from(view_of(batch, &job->x, index), top, 0),
                   t = from(view_of(batch, &job->t, index), k, 0);
        const factors f = {from(x, 0, known), from(t, 0, known), rows, width, (BACKWARD ? n : k) - known, 0};
        fetch_triangle(from(t, 0, k), width);
        stage_difference(picked_from(picked_of(batch, &job->b, index), top, k), f);
        const int own = thread_index();
        if (own < WIDTH)
            divisors()[own] = job->unit ? multiplier_of(scalar_of(1))
                                        : divisor_of(conjugated_if(CONJUGATE, *coefficient(own, own)));
        barrier();
        substitute_in_tile(0, rows, CONJUGATE);
        store_tile(unpicked(from(view_of(batch, &job->x, index), top, k)), rows, width);
        barrier();
    }
}

ENTRY(run, substitute_job)
