/* GPU kernel: a block takes a panel of one matrix to bidiagonal form. The update of the rest is left to the
   next launch. */
#include "blocked/vector_product.h"
#include "svd/bidiagonal_step.h"

INLINE void take_step(const reducing_job *job, i64 block, view a, int side, int k) {
    const bool turned = side == SHORT_SIDE;
    const step s = step_of(job, a, side, k);
    scalar *v = step_vector(a, job->n, 0, 0), *p = step_vector(a, job->n, 0, STEP_VECTORS - 1);
    const range rows = range_of(s.top, s.rows), columns = range_of(k + 1, s.columns);
    ROLLED_FOR (int i = first_dot(rows); has_dots(rows, i); i += DOTS_AT_ONCE) {
        const scalar entry = current_entry(s, dot_within(rows, i), k);
        if (keeps_dot(rows, i)) v[i] = entry;
    }
    ROLLED_FOR (int j = k + 1 + thread_index(); j < s.columns + s.done; j += THREADS) p[j] = scalar_of(0);
    barrier();
    const scalar tau = reflect_column(job, block, s, v, true).tau;
    const region later = {turned ? k + 1 : s.top, turned ? job->rows + s.done : job->rows, k + 1,
                          turned ? job->n : job->n + s.done};
    add_product(a, later, turned ? CONJUGATED : ADJOINT, 0, turned, v, p);
    ROLLED_FOR (int j = first_dot(columns); has_dots(columns, j); j += DOTS_AT_ONCE) {
        const scalar y = entry_of_y(s, tau, p, dot_within(columns, j));
        if (keeps_dot(columns, j)) *at(right_factor(s), j, s.done) = y;
    }
    store_reflector(job, block, s, v, rows);
    barrier();
}

INLINE void run(const reducing_job *job, i64 block) {
    const view a = matrix_of(job, block);
    ROLLED_FOR (int k = job->k; k < MIN(job->k + REDUCING_PANEL, job->n); k++) {
        take_step(job, block, a, LONG_SIDE, k);
        if (k < job->n - 1) take_step(job, block, a, SHORT_SIDE, k);
    }
}

ENTRY(run, reducing_job)
