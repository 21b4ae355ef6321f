/* GPU kernel: a block brings a matrix of any size to tridiagonal form, in a column-major copy with both
   triangles. Each step's update waits for the next step's product, so that a step crosses the matrix once. */
#include "eigh/block_scaling.h"
#include "eigh/memory.h"
#include "qr/block_reflector.h"

enum { BAND = 64, GROUPS = THREADS / BAND }; /* a group takes a band of rows in every GROUPS-th column */

/* After A come the weights of even and odd steps. The last columns, which most steps visit, are on chip. */
typedef struct {
    view a;
    int n, first_on_chip;
} matrix;

INLINE scalar *partial_sums(void) { return (scalar *)(shared_memory() + WARP_ROOM_BYTES); }

INLINE scalar *column_of(matrix m, int j) {
    return j < m.first_on_chip ? at(m.a, 0, j) : partial_sums() + THREADS + (j - m.first_on_chip) * m.n;
}

/* A -= v wᴴ + w vᴴ, yet to be done. */
typedef struct {
    const scalar *v, *w;
} update;

INLINE scalar updated(scalar entry, scalar own_v, scalar own_w, update due, int j) {
    return minus_product(minus_product(entry, own_v, conjugated(due.w[j])), own_w, conjugated(due.v[j]));
}

/* Does the update on A[top:, top:], and leaves its product with v in p. */
INLINE void update_and_multiply(matrix m, int top, update due, const scalar *v, scalar *p) {
    enum { AT_ONCE = 4 }; /* loads come before stores, which they could not pass */
    const int n = m.n;
    scalar *sums = partial_sums();
    ROLLED_FOR (int band = top; band < n; band += BAND) {
        const int i = MIN(band + thread_index() % BAND, n - 1),
                  end = band + thread_index() % BAND < n ? n : 0;
        const scalar own_v = due.v[i], own_w = due.w[i];
        scalar sum = scalar_of(0);
        ROLLED_FOR (int j = top + thread_index() / BAND * AT_ONCE; j < end; j += GROUPS * AT_ONCE) {
            scalar entry[AT_ONCE];
            UNROLLED_FOR (int e = 0; e < AT_ONCE; e++) {
                const int col = MIN(j + e, n - 1);
                entry[e] = updated(column_of(m, col)[i], own_v, own_w, due, col);
                sum = plus_product(sum, entry[e], choose(j + e < n, v[col], scalar_of(0)));
            }
            UNROLLED_FOR (int e = 0; e < AT_ONCE; e++)
                if (j + e < n) column_of(m, j + e)[i] = entry[e];
        }
        sums[thread_index()] = sum;
        barrier();
        if (thread_index() < BAND && end) {
            UNROLLED_FOR (int g = 1; g < GROUPS; g++) sum = added(sum, sums[g * BAND + thread_index()]);
            p[i] = sum;
        }
        barrier();
    }
}

/* From p = A v to w = tau p - |tau|² (vᴴ p) v / 2. */
INLINE void finish_weights(scalar *p, const scalar *v, scalar tau, int top, int n) {
    real form = 0;
    ROLLED_FOR (int i = top + thread_index(); i < n; i += THREADS) form = plus_real_inner(form, v[i], p[i]);
    form = pooled_sum(form) * (square_of(tau) / -2);
    ROLLED_FOR (int i = top + thread_index(); i < n; i += THREADS)
        p[i] = plus_scaled(multiplied(tau, p[i]), v[i], form);
    barrier();
}

INLINE void run(const eigh_job *job, i64 block) {
    const relay *part = &job->part;
    const int n = job->form.n;
    real *diagonals = (real *)part->diagonals + block * 2 * n;
    const view a = make_view((scalar *)(part->reflectors + block * part->reflector_bytes), 1, n);
    const real up = take_scaled(job, part->first + block, a, n).up;
    const matrix m = {a, n, n + 2 - part->columns_on_chip};
    ROLLED_FOR (int e = thread_index(); e < MAX(n - m.first_on_chip, 0) * n; e += THREADS)
        column_of(m, m.first_on_chip)[e] = *at(a, e, m.first_on_chip);
    ROLLED_FOR (int i = thread_index(); i < n; i += THREADS) column_of(m, n + 1)[i] = scalar_of(0);
    barrier();

    update due = {column_of(m, n + 1), column_of(m, n + 1)};
    ROLLED_FOR (int k = 0; k < n; k++) {
        scalar *v = column_of(m, k), *w = column_of(m, n + k % 2);
        ROLLED_FOR (int i = k + thread_index(); i < n; i += THREADS)
            v[i] = updated(v[i], due.v[i], due.w[i], due, k);
        if (thread_index() == 0) diagonals[k] = real_part(v[k]);
        if (k == n - 1) break;
        barrier();
        const reflector h = make_reflector(make_view(v + k + 1, 1, 0), n - 1 - k);
        if (thread_index() == 0) {
            v[k + 1] = scalar_of(1);
            diagonals[(i64)n + k] = h.beta;
            *at(a, k, n + 2) = h.tau;
        }
        barrier();
        if (k >= m.first_on_chip)
            ROLLED_FOR (int i = k + 2 + thread_index(); i < n; i += THREADS) *at(a, i, k) = v[i];
        update_and_multiply(m, k + 1, due, v, w);
        finish_weights(w, v, h.tau, k + 1, n);
        due.v = v;
        due.w = w;
    }
    if (thread_index() == 0) diagonals[2 * (i64)n - 1] = up;
}

ENTRY(run, eigh_job)
