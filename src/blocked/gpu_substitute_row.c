/* GPU kernel: a block solves for one row of a substitute_job, with a thread for each unknown. A group of
   WIDTH threads solves its diagonal square by shuffles, while the later groups fetch the squares below that.
 */
#include "blocked/squares.h"

INLINE void run(const substitute_job *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const i64 index = job->part.first + block / job->rows, row = block % job->rows;
    const int n = job->n, own = thread_index(), unknown = BACKWARD ? n - 1 - own : own;
    const view given = view_of(batch, &job->t, index), t = BACKWARD ? reversed(given, n) : given;
    const picked b = picked_from(picked_of(batch, &job->b, index), row, 0);
    const int top = group_start();
    fetch_square(from(t, top, top), n - top, WIDTH, true);
    scalar sum = own < n ? *picked_at(b, 0, unknown) : scalar_of(0);
    await_fetches();

    scalar diagonal[WIDTH];
    UNROLLED_FOR (int j = 0; j < WIDTH; j++) diagonal[j] = conjugated_if(CONJUGATE, square_row(own)[j]);
    const divisor by = job->unit ? multiplier_of(scalar_of(1))
                                 : divisor_of(conjugated_if(CONJUGATE, square_row(own)[own % WIDTH]));
    ROLLED_FOR (int left = 0; left < n; left += WIDTH) {
        const bool is_later = top > left && top < n;
        barrier();
        if (is_later) fetch_square(from(t, top, left), n - top, WIDTH, false);
        if (same_in_warp(own / WARP) == left / WARP) {
            const int lead = top == left ? own - left : 0;
            UNROLLED_FOR (int k = 0; k < WIDTH - 1; k++)
                sum = choose(k < lead, minus_product(sum, diagonal[k], shuffle(divided(sum, by), k, WIDTH)),
                             sum);
            if (top == left) shared_vector()[own] = divided(sum, by);
        }
        await_fetches();
        if (is_later) sum = minus_row_product(sum, left);
    }
    if (own < n) *at(view_of(batch, &job->x, index), row, unknown) = shared_vector()[own];
}

ENTRY(run, substitute_job)
