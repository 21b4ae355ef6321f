/* GPU kernel: a block takes a panel of one matrix to bidiagonal form. The matrix is then A - P Qᵀ, where P
   follows A's columns and Qᵀ its rows, so that one pass multiplies a vector by both A and a factor. Each step
   adds a column to each. The update of the rest is left to the next launch. */
#include "blocked/vector_product.h"
#include "qr/block_reflector.h"
#include "svd/relay.h"

/* A step on a row is one on a column of Aᵀ. */
typedef struct {
    view a;
    int rows, columns, k, top, done;
} step;

INLINE view left_factor(step s) { return from(s.a, 0, s.columns); }
INLINE view right_factor(step s) { return transposed(from(s.a, s.rows, 0)); }

/* Brings column k up to date in v, and clears p. */
INLINE void catch_up(step s, scalar *v, scalar *p) {
    ROLLED_FOR (int i = s.top + thread_index(); i < s.rows; i += THREADS)
        v[i] = minus_dot(*at(s.a, i, s.k), from(left_factor(s), i, 0), from(right_factor(s), s.k, 0), s.done,
                         false);
    ROLLED_FOR (int j = s.k + 1 + thread_index(); j < s.columns + s.done; j += THREADS) p[j] = scalar_of(0);
    barrier();
}

/* Given p = [A P]ᴴ v, the reflector subtracts v yᵀ for y = conj(tau) (A - P Qᵀ)ᵀ conj(v). */
INLINE void extend_factors(step s, scalar tau, const scalar *v, scalar *p) {
    ROLLED_FOR (int j = s.k + 1 + thread_index(); j < s.columns; j += THREADS) {
        const scalar y = minus_dot(conjugated(p[j]), from(right_factor(s), j, 0),
                                   make_view(p + s.columns, 0, 1), s.done, true);
        *at(right_factor(s), j, s.done) = multiplied(conjugated(tau), y);
    }
    ROLLED_FOR (int i = s.top + thread_index(); i < s.rows; i += THREADS)
        *at(left_factor(s), i, s.done) = v[i];
}

INLINE void take_step(const reducing_job *job, i64 block, view a, int side, int k) {
    const bool turned = side == SHORT_SIDE;
    const step s = {
        turned ? transposed(a) : a, turned ? job->n : job->rows, turned ? job->rows : job->n, k, k + side,
        2 * (k - job->k) + side};
    scalar *v = step_vector(a, job->n, 0), *p = step_vector(a, job->n, STEP_VECTORS - 1);
    catch_up(s, v, p);
    const reflector h = make_reflector(make_view(v + s.top, 1, 0), s.rows - s.top);
    if (thread_index() == 0) {
        v[s.top] = scalar_of(1);
        ((real *)job->diagonals)[(2 * block + side) * job->n + k] = h.beta;
    }
    barrier();
    const region later = {turned ? k + 1 : s.top, turned ? job->rows + s.done : job->rows, k + 1,
                          turned ? job->n : job->n + s.done};
    add_product(a, later, turned ? CONJUGATED : ADJOINT, 0, v, p);
    extend_factors(s, h.tau, v, p);
    if (job->reflectors) {
        const reduced r = reduced_in(job->reflectors, block, job->rows, job->n);
        if (thread_index() == 0) array_after(r, TAUS + side)[k] = h.tau;
        ROLLED_FOR (int i = s.top + thread_index(); i < s.rows; i += THREADS)
            *at(reflectors_of(r, side), i, k) = v[i];
    }
    barrier();
}

INLINE void run(const reducing_job *job, i64 block) {
    const view given = view_of(&job->part.batch, &job->a, job->part.first + block),
               a = make_view(given.data, 1, given.column_step);
    ROLLED_FOR (int k = job->k; k < MIN(job->k + REDUCING_PANEL, job->n); k++) {
        take_step(job, block, a, LONG_SIDE, k);
        if (k < job->n - 1) take_step(job, block, a, SHORT_SIDE, k);
    }
}

ENTRY(run, reducing_job)
