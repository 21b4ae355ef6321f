/* Golub and Kahan's bidiagonal form and then implicit QR, with a matrix in each lane. */
#pragma once
#include "eigh/lane_columns.h"
#include "kernel/lane_exchange.h"
#include "qr/lane_reflectors.h"
#include "svd/lane_steps.h"
#include "svd/rotation.h"

/* The matrix whose columns hold a side's reflectors. The short side's leave the first row of W alone. */
INLINE view reflectors_of(holding h, int side) {
    return side == LONG_SIDE ? h.a : from(transposed(h.a), 1, 0);
}

/* Step k on a column, or on a row, which is a column of Aᵀ. Gives its entry of B. */
INLINE real reduce_line(holding h, svd_form form, int side, int k, prefetcher *ahead) {
    const view v = reflectors_of(h, side);
    const int length = side_rows(form, side) - side;
    h.tau[side][k] = make_reflector(from(v, k, k), length - k, ahead);
    reflect_later(v, h.tau[side], length, k, 1, true, side_rows(form, 1 - side), ahead);
    return real_part(*at(v, k, k));
}

/* A = Q B Pᵀ, with real B in d and e. */
INLINE void bidiagonalise(holding h, svd_form form, prefetcher *ahead) {
    SIZED_FOR (int k = 0; k < form.n; k++) {
        h.d[k] = reduce_line(h, form, LONG_SIDE, k, ahead);
        if (k < form.n - 1) h.e[k] = reduce_line(h, form, SHORT_SIDE, k, ahead);
    }
}

/* Brings B's largest entry to 1 or a little more, and gives what undoes that. */
INLINE real scale_bidiagonal(holding h, int n, real *norm) {
    real largest = real_of(0);
    SIZED_FOR (int i = 0; i < n; i++)
        largest = larger(largest, absolute(h.d[i]) + (i < n - 1 ? absolute(h.e[i]) : real_of(0)));
    const scaling by = scaling_for(largest);
    SIZED_FOR (int i = 0; i < n; i++) {
        h.d[i] *= by.down;
        if (i < n - 1) h.e[i] *= by.down;
    }
    *norm = largest * by.down;
    return by.up;
}

/* A sweep chases a bulge from row `start`, below which nothing splits B, down to the bottom. A lane that is
   not `active` splits everywhere, starts at the bottom, and so gets only identities. Where the diagonal has a
   zero the sweep has no shift, in Demmel and Kahan's form, which brings the zero to the bottom and splits it
   off. */
typedef struct {
    integer start;
    mask singular;
    real shift; /* for BᵀB */
    real x, y;  /* that the next rotation of columns is for */
    real bulge; /* above the superdiagonal */
} sweep;

/* x[i], for an i that is not known when compiled, and so cannot name a register. */
INLINE real picked(const real *x, int length, int i) {
    if (!IS_UNROLLED) return x[i];
    real found = x[0];
    SIZED_FOR (int k = 1; k < length; k++) found = i >= k ? x[k] : found;
    return found;
}

INLINE sweep start_sweep(holding h, int n, int bottom, mask active, real negligible) {
    sweep s = {integer_of(0), (mask)integer_of(0), real_of(0), real_of(0), real_of(0), real_of(0)};
    SIZED_FOR (int i = 0; i < n - 1; i++) {
        if (i == bottom) break;
        const mask coupled = active & (absolute(h.e[i]) > negligible);
        const mask vanishes = coupled & (absolute(h.d[i]) <= negligible);
        h.d[i] = select_real(vanishes, real_of(0), h.d[i]);
        s.singular = vanishes | (s.singular & coupled);
        s.start = select_integer(coupled, s.start, integer_of(i + 1));
    }
    /* Wilkinson's, from the last 2×2 block of BᵀB. */
    const real d = picked(h.d + 1, n - 2, bottom - 2), e = picked(h.e + 1, n - 2, bottom - 2);
    const real above = select_real(s.start < bottom - 1, picked(h.e, n - 2, bottom - 2), real_of(0));
    const real last = picked(h.d + 2, n - 2, bottom - 2), corner = multiply_add(last, last, e * e);
    const real half_gap = (multiply_add(d, d, above * above) - corner) / 2;
    const real radius_square = multiply_add(half_gap, half_gap, (d * e) * (d * e));
    const real radius = radius_square * moderate_inverse_root(radius_square);
    s.shift = corner + (half_gap + select_real(half_gap < 0, radius, -radius));
    return s;
}

/* Rotates columns i and i + 1, and then those rows. */
INLINE void advance(sweep *s, holding h, svd_form form, int bottom, int i) {
    const real d = h.d[i], e = h.e[i], below = h.d[i + 1];
    const mask fresh = s->start == i, moving = s->start <= i;
    const real first_x = select_real(s->singular, d, multiply_add(d, d, -s->shift));
    const real first_y = select_real(s->singular, e, d * e);
    const rotation right =
        zeroing(select_real(fresh, first_x, s->x), select_real(fresh, first_y, s->y), moving);
    if (i > 0) h.e[i - 1] = first_of(right, h.e[i - 1], s->bulge);
    const real pivot = first_of(right, d, e), fill = -right.sine * below, corner = right.cosine * below;
    const real beside = select_real(s->singular & moving, real_of(0), second_of(right, d, e));

    const rotation left = zeroing(pivot, fill, moving);
    h.d[i] = first_of(left, pivot, fill);
    h.e[i] = first_of(left, beside, corner);
    h.d[i + 1] = second_of(left, beside, corner);
    if (i < form.n - 2 && i + 1 < bottom) {
        s->bulge = -left.sine * h.e[i + 1];
        s->x = select_real(s->singular, corner, h.e[i]);
        s->y = select_real(s->singular, h.e[i + 1], s->bulge);
        h.e[i + 1] *= left.cosine;
    }
    if (!has_vectors(form)) return;
    rotate_neighbours(h.sides[SHORT_SIDE], form.n, i, right.cosine, right.sine);
    rotate_neighbours(h.sides[LONG_SIDE], form.n, i, left.cosine, left.sine);
}

enum { MOST_GROUPS = 2 };

/* Sweeps until e[bottom - 1] is negligible. The allowance for rounding grows, so that no amount of it can
   keep the sweeps going. A steeply graded matrix hides its shifts, and may take a sweep for each row. A sweep
   is one long chain, so a CPU overlaps those of several groups. A lane that fails is left as NaN, which is
   idle. */
INLINE void split_off(const holding *h, int groups, svd_form form, int bottom, const real *norm) {
    ROLLED_FOR (int turn = 0;; turn++) {
        const number allowance = EPS * (1 + (number)turn / 8);
        mask coupled[MOST_GROUPS];
        UNROLLED_FOR (int g = 0; g < groups; g++)
            coupled[g] = absolute(picked(h[g].e + 1, form.n - 2, bottom - 2)) > norm[g] * allowance;
        if (!any(coupled[0] | coupled[groups - 1])) return;
        if (turn == 40 + 2 * form.n) {
            UNROLLED_FOR (int g = 0; g < groups; g++)
                SIZED_FOR (int i = 0; i < form.n - 1; i++)
                    h[g].e[i] = select_real(coupled[g], real_nan(), h[g].e[i]);
            return;
        }
        sweep s[MOST_GROUPS];
        UNROLLED_FOR (int g = 0; g < groups; g++)
            s[g] = start_sweep(h[g], form.n, bottom, coupled[g], norm[g] * allowance);
        SIZED_FOR (int i = 0; i < form.n - 1; i++) {
            if (i == bottom) break;
            UNROLLED_FOR (int g = 0; g < groups; g++) advance(&s[g], h[g], form, bottom, i);
        }
    }
}

/* The rotations start from identities, and meet the reflectors afterwards. So they are real, and n×n. */
INLINE void start_vectors(holding h, svd_form form) {
    set_identity(h.sides[SHORT_SIDE], form.n);
    SIZED_FOR (int j = 0; j < form.long_columns; j++)
        SIZED_FOR (int i = 0; i < form.rows; i++) *at(h.sides[LONG_SIDE], i, j) = one_if(i == j);
}

/* Solves the first 2×2 block, and leaves the values positive and sorted. Gives the lanes that failed. */
INLINE mask end_iteration(holding h, svd_form form, real norm, real up) {
    const int n = form.n;
    const mask failed = saw_non_finite(n > 1 ? h.e[0] * 0 : real_of(0));
    if (n > 1) {
        const pair_svd pair = svd_of_pair(h.d[0], h.e[0], h.d[1], absolute(h.e[0]) > norm * (EPS / 4));
        h.d[0] = pair.first;
        h.d[1] = pair.second;
        if (has_vectors(form)) {
            rotate_neighbours(h.sides[SHORT_SIDE], n, 0, pair.right.cosine, pair.right.sine);
            rotate_neighbours(h.sides[LONG_SIDE], n, 0, pair.left.cosine, pair.left.sine);
        }
    }
    SIZED_FOR (int k = 0; k < n; k++) {
        const real sign = select_real(h.d[k] < 0, real_of(-1), real_of(1));
        h.d[k] = absolute(h.d[k]) * up;
        if (has_vectors(form))
            SIZED_FOR (int i = 0; i < n; i++) *(real *)at(h.sides[LONG_SIDE], i, k) *= sign;
    }
    SIZED_FOR (int k = 0; k < n - 1; k++) {
        const integer place = select_next(h.d, k, n, true);
        if (!has_vectors(form)) continue;
        exchange_rows(transposed(h.sides[LONG_SIDE]), k, place, k + 1, n, n);
        exchange_rows(transposed(h.sides[SHORT_SIDE]), k, place, k + 1, n, n);
    }
    return failed;
}

INLINE void end_vectors(holding h, svd_form form, int side, prefetcher *ahead) {
    if (form.n > side)
        apply_reflectors(reflectors_of(h, side), h.tau[side], side_rows(form, side) - side, form.n - side,
                         from(h.sides[side], side, 0), side_columns(form, side), ahead);
}
