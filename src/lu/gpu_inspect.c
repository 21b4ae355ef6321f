/* GPU kernel: a block settles one matrix's `info` and determinant, after the blocked steps. */
#include "blocked/inspect.h"
#include "lu/blocked_job.h"
#include "lu/results.h"

INLINE int given_factors_info(const lu_job *job, i64 index, view t, view x) {
    const substitution s = job->form.steps;
    const int n = job->form.rows;
    const int regions = (s.lower ? BELOW : 0) | (divides(s) ? DIAGONAL : 0) | (s.upper ? ABOVE : 0);
    const int info = substitution_info(t, n, regions, x, job->right_hand_sides);
    bool stray = false;
    ROLLED_FOR (int k = thread_index(); s.swaps && k < n; k += THREADS)
        stray |= !is_row(pivot_at(pivots_of(job, index), k), n);
    return barrier_any(stray) && info != NOT_FINITE ? BAD_PIVOTS : info;
}

/* Given to the first thread. */
INLINE product block_product(view lu, pivot_list pivots, int n) {
    product *shares = (product *)shared_memory(), own = product_of(scalar_of(1));
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        own = times_pivot(own, *at(lu, k, k), pivot_at(pivots, k) != k);
    ROLLED_FOR (int half = THREADS / 2; half > 0; half /= 2) {
        shares[thread_index()] = own;
        barrier();
        if (thread_index() < half) own = joined(own, shares[thread_index() + half]);
        barrier();
    }
    return own;
}

INLINE void run(const lu_steps *steps, i64 block) {
    const lu_job *job = &steps->job;
    const i64 index = steps->part.first + block;
    lu_form form = job->form;
    form.task = TASK;
    const view lu = view_of(&job->batch, &steps->lu, index),
               result = view_of(&job->batch, &job->result, index);
    const int info =
        TASK == SUBSTITUTE ? given_factors_info(job, index, lu, result) : diagonal_info(lu, step_count(form));
    if (thread_index() == 0) store_info(&job->batch, &job->info, index, info);
    if (is_determinant(form)) {
        const product whole = block_product(lu, pivots_of(job, index), form.rows);
        if (thread_index() == 0) store_determinant(job, TASK, index, whole, info == NOT_FINITE);
    } else if (TASK == FACTOR ? info == NOT_FINITE : info != 0) {
        fill_with_nan(result, form.rows, has_right_hand_sides(form) ? job->right_hand_sides : form.columns);
        if (TASK == FACTOR)
            ROLLED_FOR (int k = thread_index(); k < step_count(form); k += THREADS)
                set_pivot(pivots_of(job, index), k, k);
    }
}

ENTRY(run, lu_steps)
