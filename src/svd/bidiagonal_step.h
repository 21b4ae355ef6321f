/* A step towards bidiagonal form within a panel. The matrix is A - P Qᵀ, where P follows A's columns and Qᵀ
   its rows, so that one pass multiplies a vector by both A and a factor. Each step adds a column to each. */
#pragma once
#include "blocked/step_vectors.h"
#include "qr/block_reflector.h"
#include "svd/relay.h"

/* A step on a row is one on a column of Aᵀ. */
typedef struct {
    view a;
    int side, rows, columns, k, top, done;
} step;

INLINE step step_of(const reducing_job *job, view a, int side, int k) {
    const bool turned = side == SHORT_SIDE;
    const step s = {turned ? transposed(a) : a,  side, turned ? job->n : job->rows,
                    turned ? job->rows : job->n, k,    k + side,
                    2 * (k - job->k) + side};
    return s;
}

INLINE view left_factor(step s) { return from(s.a, 0, s.columns); }
INLINE view right_factor(step s) { return transposed(from(s.a, s.rows, 0)); }

INLINE scalar current_entry(step s, int i, int j) {
    return minus_dot(*at(s.a, i, j), from(left_factor(s), i, 0), from(right_factor(s), j, 0), s.done, false);
}

/* Turns column k, in v, into its reflector. Ends with a barrier. */
INLINE reflector reflect_column(const reducing_job *job, i64 place, step s, scalar *v, bool records) {
    const reflector h = make_reflector(make_view(v + s.top, 1, 0), s.rows - s.top);
    if (thread_index() == 0) v[s.top] = scalar_of(1);
    if (thread_index() == 0 && records) {
        ((real *)job->diagonals)[(2 * place + s.side) * job->n + s.k] = h.beta;
        if (job->reflectors)
            array_after(reduced_in(job->reflectors, place, job->rows, job->n), TAUS + s.side)[s.k] = h.tau;
    }
    barrier();
    return h;
}

/* Given p = [A P]ᴴ v, the reflector subtracts v yᵀ for y = conj(tau) (A - P Qᵀ)ᵀ conj(v). */
INLINE scalar entry_of_y(step s, scalar tau, const scalar *p, int j) {
    const view along = make_view((scalar *)p + s.columns, 0, 1);
    return multiplied(conjugated(tau),
                      minus_dot(conjugated(p[j]), from(right_factor(s), j, 0), along, s.done, true));
}

INLINE void store_reflector(const reducing_job *job, i64 place, step s, const scalar *v, range rows) {
    ROLLED_FOR (int i = rows.first + thread_index(); i < rows.end; i += THREADS) {
        *at(left_factor(s), i, s.done) = v[i];
        if (job->reflectors)
            *at(reflectors_of(reduced_in(job->reflectors, place, job->rows, job->n), s.side), i, s.k) = v[i];
    }
}
