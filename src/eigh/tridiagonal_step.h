/* A step towards tridiagonal form within a panel. The matrix is A - V Wᴴ - W Vᴴ. V, W and V again follow A,
   so that [V W] [W V]ᴴ is one product. */
#pragma once
#include "blocked/step_vectors.h"
#include "qr/block_reflector.h"

typedef struct {
    view a, v_panel, w_panel;
    scalar *v, *next, *p; /* the column in hand, and then its reflector; the column after it; and A v */
    real *diagonals;
    int n;
} reduction;

INLINE reduction reduction_of(const reducing_job *job, i64 place, int member) {
    const int n = job->n;
    const view a = matrix_of(job, place);
    const reduction r = {a,
                         from(a, 0, n),
                         from(a, 0, n + REDUCING_PANEL),
                         step_vector(a, n, member, 0),
                         step_vector(a, n, member, 1),
                         step_vector(a, n, member, 2),
                         (real *)job->diagonals + place * 2 * n,
                         n};
    return r;
}

INLINE void start_panel(reduction r, int k) {
    ROLLED_FOR (int i = k + thread_index(); i < r.n + 2 * REDUCING_PANEL; i += THREADS) {
        if (i < r.n) r.v[i] = *at(r.a, i, k);
        r.p[i] = scalar_of(0);
    }
}

INLINE scalar *tau_at(reduction r, int k) { return at(r.a, k, r.n + TAU_COLUMN); }

/* Turns column k, in v, into its reflector, and gives tau. Ends with a barrier. */
INLINE scalar reflect_column(reduction r, int k, bool records) {
    const reflector h = make_reflector(make_view(r.v + k + 1, 1, 0), r.n - 1 - k);
    if (thread_index() == 0) r.v[k + 1] = scalar_of(1);
    if (thread_index() == 0 && records) {
        r.diagonals[k] = real_part(r.v[k]);
        r.diagonals[(i64)r.n + k] = h.beta;
        *tau_at(r, k) = h.tau;
    }
    barrier();
    return h.tau;
}

/* Brings `rows` of p and of the next column up to date with `done` columns of the panel. */
INLINE void catch_up(reduction r, int top, int done, range rows) {
    const view along_v = make_view(r.p + r.n, 0, 1), along_w = from(along_v, 0, REDUCING_PANEL);
    ROLLED_FOR (int i = rows.first + thread_index(); i < rows.end; i += THREADS) {
        const view v = from(r.v_panel, i, 0), w = from(r.w_panel, i, 0);
        scalar next = minus_dot(*at(r.a, i, top), v, from(r.w_panel, top, 0), done, true);
        next = minus_dot(next, w, from(r.v_panel, top, 0), done, true);
        const scalar p = minus_dot(minus_dot(r.p[i], v, along_w, done, false), w, along_v, done, false);
        r.p[i] = p;
        r.next[i] = next;
    }
}

/* w = tau p - |tau|² (vᴴ p) v / 2. Stores the step, and leaves the next column in v and zeros in p. */
INLINE void finish_step(reduction r, int top, int done, scalar tau) {
    real form = 0;
    ROLLED_FOR (int i = top + thread_index(); i < r.n; i += THREADS)
        form = plus_real_inner(form, r.v[i], r.p[i]);
    const real weight = pooled_sum(form) * (square_of(tau) / -2);
    const scalar head = added(multiplied(tau, r.p[top]), from_real(weight));
    ROLLED_FOR (int i = top + thread_index(); i < r.n; i += THREADS) {
        const scalar v = r.v[i], w = plus_scaled(multiplied(tau, r.p[i]), v, weight);
        *at(r.a, i, top - 1) = *at(r.v_panel, i, done) = *at(r.w_panel, i, REDUCING_PANEL + done) = v;
        *at(r.w_panel, i, done) = w;
        r.v[i] = added(minus_product(r.next[i], v, conjugated(head)), negated(w));
        if (i > top) r.p[i] = scalar_of(0);
    }
    if (thread_index() < 2 * REDUCING_PANEL) r.p[r.n + thread_index()] = scalar_of(0);
}
