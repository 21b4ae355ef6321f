/* GPU kernel: a block takes a panel of one matrix to tridiagonal form. The matrix is then A - V Wᴴ - W Vᴴ,
   and the update of the later columns is left to the next launch. V, W and V again follow A, so that [V W] [W
   V]ᴴ is one product. */
#include "blocked/vector_product.h"
#include "qr/block_reflector.h"

typedef struct {
    view a, v_panel, w_panel;
    scalar *v, *next, *p; /* the column in hand, and then its reflector; the column after it; and A v */
    int n;
} reduction;

/* Brings p and the next column up to date with `done` columns of the panel, and gives vᴴ p. */
INLINE real catch_up(reduction r, int top, int done) {
    const view along_v = make_view(r.p + r.n, 0, 1), along_w = from(along_v, 0, REDUCING_PANEL);
    real form = 0;
    ROLLED_FOR (int i = top + thread_index(); i < r.n; i += THREADS) {
        const view v = from(r.v_panel, i, 0), w = from(r.w_panel, i, 0);
        scalar next = minus_dot(*at(r.a, i, top), v, from(r.w_panel, top, 0), done, true);
        next = minus_dot(next, w, from(r.v_panel, top, 0), done, true);
        const scalar p = minus_dot(minus_dot(r.p[i], v, along_w, done, false), w, along_v, done, false);
        r.p[i] = p;
        r.next[i] = next;
        form = plus_real_inner(form, r.v[i], p);
    }
    return pooled_sum(form);
}

/* w = tau p - |tau|² (vᴴ p) v / 2. Stores the step, and leaves the next column in v's place and zeros in p's.
 */
INLINE void finish_step(reduction r, int top, int done, scalar tau, real form) {
    const real weight = form * (square_of(tau) / -2);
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

INLINE void run(const reducing_job *job, i64 block) {
    const int n = job->n, first = job->k;
    const view given = view_of(&job->part.batch, &job->a, job->part.first + block),
               a = make_view(given.data, 1, given.column_step);
    real *diagonals = (real *)job->diagonals + block * 2 * n;
    const reduction r = {a,
                         from(a, 0, n),
                         from(a, 0, n + REDUCING_PANEL),
                         step_vector(a, n, 0),
                         step_vector(a, n, 1),
                         step_vector(a, n, 2),
                         n};
    ROLLED_FOR (int i = first + thread_index(); i < n + 2 * REDUCING_PANEL; i += THREADS) {
        if (i < n) r.v[i] = *at(a, i, first);
        r.p[i] = scalar_of(0);
    }
    ROLLED_FOR (int k = first; k < first + REDUCING_PANEL; k++) {
        barrier();
        if (thread_index() == 0) diagonals[k] = real_part(r.v[k]);
        if (k == n - 1) break;
        const reflector h = make_reflector(make_view(r.v + k + 1, 1, 0), n - 1 - k);
        if (thread_index() == 0) {
            r.v[k + 1] = scalar_of(1);
            diagonals[(i64)n + k] = h.beta;
            *at(a, k, n + TAU_COLUMN) = h.tau;
        }
        barrier();
        const region later = {k + 1, n, k + 1, n};
        add_product(a, later, HERMITIAN, k - first, r.v, r.p);
        finish_step(r, k + 1, k - first, h.tau, catch_up(r, k + 1, k - first));
    }
}

ENTRY(run, reducing_job)
