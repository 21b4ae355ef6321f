/* GPU kernel: a block settles one matrix's `info`, after the blocked steps. */
#include "blocked/inspect.h"
#include "cholesky/blocked_job.h"
#include "cholesky/pivot.h"

/* A NaN or an Inf in A spoils a pivot. If A is gone, it was searched before. */
INLINE int factor_info(const cholesky_steps *steps, i64 index, view a, int n) {
    const view l = view_of(&steps->job.batch, &steps->l, index);
    const int routed =
        steps->routed_info.data ? *(const int *)matrix_at(&steps->job.batch, &steps->routed_info, index) : 0;
    int first = routed > 0 ? routed - 1 : MOST_ROWS;
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        if (!(real_part(*at(l, k, k)) > 0) || is_bad_pivot(FACTOR, *at(l, k, k))) first = MIN(first, k);
    const int info = first_of_block(first);
    if (info == 0) return 0;
    const int side = is_in_place(&steps->job) ? 1 : n;
    const view searched = is_in_place(&steps->job) ? view_of(&steps->job.batch, &steps->mark, index) : a;
    return has_non_finite(searched, side, side, HERMITIAN_PART) ? NOT_FINITE : info;
}

INLINE void run(const cholesky_steps *steps, i64 block) {
    const cholesky_job *job = &steps->job;
    const i64 index = steps->part.first + block;
    const int n = job->form.n;
    const view a = view_of(&job->batch, &job->a, index), result = view_of(&job->batch, &job->result, index);
    const int info = TASK == SUBSTITUTE
                         ? substitution_info(a, n, BELOW | DIAGONAL, result, job->right_hand_sides)
                         : factor_info(steps, index, a, n);
    if (thread_index() == 0) store_info(&job->batch, &job->info, index, info);
    if (info) fill_with_nan(result, n, TASK == FACTOR ? n : job->right_hand_sides);
}

ENTRY(run, cholesky_steps)
