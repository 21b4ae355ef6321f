/* GPU kernel: a block settles one matrix's `info`, after the blocked steps. */
#include "blocked/inspect.h"
#include "cholesky/blocked_job.h"
#include "cholesky/pivot.h"

INLINE bool reads_non_finite(view a, int n) {
    real probe = 0;
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        probe = probed(probe, diagonal_as_read(FACTOR, *at(a, k, k)));
    return barrier_any(saw_non_finite(probe)) || has_non_finite(a, n, n, BELOW);
}

/* A NaN or an Inf in A spoils a pivot. If A is gone, it was searched before, and that pivot is the first. */
INLINE int factor_info(view a, view l, int n) {
    int first = MOST_ROWS;
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        if (!(real_part(*at(l, k, k)) > 0)) first = MIN(first, k);
    const int info = first_of_block(first);
    if (info == 0) return 0;
    const bool non_finite = TASK == FACTOR && a.data == l.data
                                ? barrier_any(saw_non_finite(probed(0, *l.data)))
                                : reads_non_finite(a, n);
    return non_finite ? NOT_FINITE : info;
}

INLINE void run(const cholesky_steps *steps, i64 block) {
    const cholesky_job *job = &steps->job;
    const i64 index = steps->part.first + block;
    const int n = job->form.n;
    const view a = view_of(&job->batch, &job->a, index), result = view_of(&job->batch, &job->result, index);
    if (TASK == SEARCH_IN_PLACE) {
        if (reads_non_finite(a, n) && thread_index() == 0) *a.data = scalar_nan();
        return;
    }
    const int info = TASK == SUBSTITUTE
                         ? substitution_info(a, n, BELOW | DIAGONAL, result, job->right_hand_sides)
                         : factor_info(a, view_of(&job->batch, &steps->l, index), n);
    if (thread_index() == 0) store_info(&job->batch, &job->info, index, info);
    if (info) fill_with_nan(result, n, TASK == FACTOR ? n : job->right_hand_sides);
}

ENTRY(run, cholesky_steps)
