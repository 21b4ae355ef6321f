/* GPU kernel: a block takes a panel of one matrix to tridiagonal form. The matrix is then A - V Wᴴ - W Vᴴ,
   and the update of the later columns is left to the next step. ROWS is the room of the vectors on chip, or
   0. */
#include "eigh/hermitian_product.h"
#include "qr/block_reflector.h"

typedef struct {
    view a, v_panel, w_panel;
    scalar *v, *next, *p; /* the column in hand, and then its reflector; the column after it; and A v */
    int n;
} reduction;

/* Brings p and the next column up to date with `done` columns of the panel, and gives vᴴ p. */
INLINE real catch_up(reduction r, int top, int done) {
    const scalar *along_v = r.p + r.n, *along_w = along_v + REDUCING_PANEL;
    real form = 0;
    ROLLED_FOR (int i = top + thread_index(); i < r.n; i += THREADS) {
        scalar p = r.p[i], next = *at(r.a, i, top);
        FOR_BY_4 (int t = 0; t < done; t++) {
            const scalar v = *at(r.v_panel, i, t), w = *at(r.w_panel, i, t);
            p = minus_product(minus_product(p, v, along_w[t]), w, along_v[t]);
            next = minus_product(minus_product(next, v, conjugated(*at(r.w_panel, top, t))), w,
                                 conjugated(*at(r.v_panel, top, t)));
        }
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
    scalar *vectors =
        ROWS ? (scalar *)(shared_memory() + WARP_ROOM_BYTES + 16 * THREADS) : at(a, 0, n + TAU_COLUMN + 1);
    const i64 step = ROWS ? ROWS : a.column_step;
    const reduction r = {
        a, from(a, 0, n), from(a, 0, n + REDUCING_PANEL), vectors, vectors + step, vectors + 2 * step, n};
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
        add_hermitian_product(a, n, k + 1, k - first, r.v, r.p);
        finish_step(r, k + 1, k - first, h.tau, catch_up(r, k + 1, k - first));
    }
}

ENTRY(run, reducing_job)
