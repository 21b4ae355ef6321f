/* Householder's tridiagonal form and then QL, with a matrix in each lane. */
#pragma once
#include "eigh/lane_steps.h"
#include "eigh/rotation.h"
#include "qr/lane_reflectors.h"

/* A = Hᴴ A H = A - v wᴴ - w vᴴ, where w = tau A v - |tau|² (vᴴ A v) v / 2. */
INLINE void reflect_both_sides(view a, real *diagonal, int n, view v, scalar tau, scalar *w) {
    SIZED_FOR (int i = 0; i < n; i++) {
        const scalar own = *at(v, i, 0);
        scalar sum = scaled(own, diagonal[i]);
        SIZED_FOR (int j = 0; j < i; j++) {
            sum = plus_product(sum, *at(a, i, j), *at(v, j, 0));
            w[j] = plus_inner(w[j], *at(a, i, j), own);
        }
        w[i] = sum;
    }
    real form = real_of(0);
    SIZED_FOR (int i = 0; i < n; i++) form = plus_real_inner(form, *at(v, i, 0), w[i]);
    form *= square_of(tau) / -2;
    SIZED_FOR (int i = 0; i < n; i++) {
        const scalar own = *at(v, i, 0), weight = w[i] = plus_scaled(multiplied(tau, w[i]), own, form);
        diagonal[i] = plus_real_inner(diagonal[i], scaled(own, real_of(-2)), weight);
        SIZED_FOR (int j = 0; j < i; j++)
            *at(a, i, j) = minus_product(minus_product(*at(a, i, j), own, conjugated(w[j])), weight,
                                         conjugated(*at(v, j, 0)));
    }
}

/* A = Q T Qᴴ, with real T in d and e, and Q as reflectors below the subdiagonal. */
INLINE void tridiagonalise(holding h, int n, prefetcher *ahead) {
    SIZED_FOR (int k = 0; k < n - 1; k++) {
        const view v = from(h.a, k + 1, k);
        h.tau[k] = make_reflector(v, n - 1 - k, ahead);
        h.e[k] = real_part(*v.data);
        *v.data = scalar_of(1);
        if (k < n - 2) /* the later tau are not yet known, and lend their room */
            reflect_both_sides(from(h.a, k + 1, k + 1), h.d + k + 1, n - 1 - k, v, h.tau[k], h.tau + k + 1);
    }
}

/* QL rotates real vectors. For real A they start as Q. For complex A they start as the identity, which halves
   that work, and meet Q afterwards. */
INLINE void start_vectors(holding h, int n, prefetcher *ahead) {
    set_identity(h.z, n);
    if (IS_COMPLEX || n == 1) return;
    SIZED_FOR (int i = 2; i < n; i++)
        SIZED_FOR (int j = 1; j < i; j++) *at(h.z, i, j) = *at(h.a, i, j - 1);
    form_q(from(h.z, 1, 1), h.tau, n - 1, n - 1, n - 1, ahead);
}

INLINE void end_vectors(holding h, int n, prefetcher *ahead) {
    if (IS_COMPLEX && n > 1)
        apply_reflectors(from(h.a, 1, 0), h.tau, n - 1, n - 1, from(h.z, 1, 0), n, ahead);
}

/* A sweep is T - shift = Q L, and then T = L Q + shift, on rows from `top`, in the `active` lanes. The shift
   is explicit, so it passes through negligible entries, and lanes need not agree on where those are. */
typedef struct {
    mask active;
    real negligible, shift;
    real cosine, sine, pivot, corner; /* of the latest rotation, and the diagonal entries that it left */
} sweep;

INLINE sweep start_sweep(holding h, int n, int top, real negligible) {
    const mask active = absolute(h.e[top]) > negligible;
    const real half_gap = (h.d[top + 1] - h.d[top]) / 2, square = h.e[top] * h.e[top];
    const real radius_square = multiply_add(half_gap, half_gap, square);
    const real radius = radius_square * moderate_inverse_root(radius_square);
    const real wilkinson = h.d[top] + (half_gap + select_real(half_gap < 0, radius, -radius));
    const real shift = select_real(active, wilkinson, real_of(0)), pivot = h.d[n - 1] - shift;
    const sweep s = {active, negligible, shift, real_of(1), real_of(0), pivot, pivot};
    return s;
}

/* Rotates rows i and i + 1. */
INLINE void advance(sweep *s, holding h, int n, bool vectors, int i) {
    const real e = h.e[i], shifted = h.d[i] - s->shift, last_corner = s->corner;
    const real squares = multiply_add(s->pivot, s->pivot, e * e), inverse = moderate_inverse_root(squares);
    const real unscaled = multiply_subtract(e, s->cosine * e, s->pivot * shifted);
    const mask coupled = s->active & (absolute(e) > s->negligible);
    if (i < n - 2)
        h.e[i + 1] =
            select_real(s->active, s->sine * select_real(coupled, squares * inverse, s->pivot), h.e[i + 1]);
    s->cosine = select_real(coupled, s->pivot * inverse, real_of(1));
    s->sine = select_real(coupled, e * inverse, real_of(0));
    s->pivot = select_real(coupled, unscaled * inverse, shifted);
    s->corner = s->cosine * s->pivot;
    h.d[i + 1] = last_corner + (h.d[i] - s->corner);
    if (vectors) rotate_neighbours(h.z, n, i, s->cosine, s->sine);
}

INLINE void end_sweep(sweep s, holding h, int top) {
    h.e[top] = select_real(s.active, s.sine * s.pivot, h.e[top]);
    h.d[top] = s.corner + s.shift;
}

INLINE real negligible_in(holding h, int n) {
    real norm = real_of(0);
    SIZED_FOR (int i = 0; i < n; i++) {
        const real before = i ? absolute(h.e[i - 1]) : real_of(0);
        norm = larger(norm, before + absolute(h.d[i]) + (i < n - 1 ? absolute(h.e[i]) : real_of(0)));
    }
    return norm * EPS; /* with less, rounding could swallow a shift's effect */
}

enum { MOST_GROUPS = 2 };

/* Sweeps until e[top] is negligible. A sweep is one long chain, so a CPU overlaps those of several groups. */
INLINE void split_off(const holding *h, int groups, int n, bool vectors, int top, const real *negligible) {
    enum { MOST_SWEEPS = 30 };
    ROLLED_FOR (int turn = 0; turn < MOST_SWEEPS; turn++) {
        mask coupled = absolute(h[0].e[top]) > negligible[0];
        UNROLLED_FOR (int g = 1; g < groups; g++) coupled |= absolute(h[g].e[top]) > negligible[g];
        if (!any(coupled)) return;
        sweep s[MOST_GROUPS];
        UNROLLED_FOR (int g = 0; g < groups; g++) s[g] = start_sweep(h[g], n, top, negligible[g]);
        SIZED_FOR (int i = n - 2; i >= top; i--)
            UNROLLED_FOR (int g = 0; g < groups; g++) advance(&s[g], h[g], n, vectors, i);
        UNROLLED_FOR (int g = 0; g < groups; g++) end_sweep(s[g], h[g], top);
    }
}

/* Solves the last 2×2 block, and gives the lanes that have not converged. */
INLINE mask end_iteration(holding h, int n, bool vectors, real negligible) {
    real worst = real_of(0);
    SIZED_FOR (int top = 0; top < n - 2; top++) worst = larger(worst, absolute(h.e[top]));
    if (n > 1) {
        const real e = h.e[n - 2];
        const angle turn = diagonalising(h.d[n - 2], h.d[n - 1], e * e, absolute(e) > negligible);
        h.d[n - 2] -= turn.shift;
        h.d[n - 1] += turn.shift;
        if (vectors) rotate_neighbours(h.z, n, n - 2, turn.cosine, e * turn.gain);
    }
    return worst > negligible;
}
