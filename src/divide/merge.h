/* One merge of divide and conquer: the eigenpairs of D + rho z zᵀ, a column at a time, in four phases with
   barriers between. The matrix is scaled, with its largest entry near 1.

   Poles are rounded to a fine grid, so any two are either equal or well apart. The first of equal ones stands
   for them all, and each of the others gets a vector orthogonal to z among them. So deflation needs no sort,
   rotation or sequential scan.

   With SINGULAR, a part is a bidiagonal matrix that is open: it lacks its last row, which joins it to the
   next part. So its last column has the value 0, and its left vector is a unit vector that stands for that
   row. Only the matrix's last part is square. A merge is M = [D; zᵀ], whose right vectors are those of D² + z
   zᵀ and whose left ones are M v. The halves' zeros are equal poles: the first gets a root and the joining
   row, and the second stays 0. No other pole is 0. */
#pragma once
#include "divide/secular.h"

#define NO_POLE ((real)1e6) /* far from all real ones */

/* The columns of one merge. `left` of them come from the first half. */
typedef struct {
    int count, left;
    bool open;
    real *values;
    real *firsts, *lasts; /* the first and last row of each vector, which give the next z */
    real *edges;          /* whichever of those is on the outside of the merged part */
    real *z;
    real *own; /* for a column with no root: its own entry, over its z */
    term *terms;
    root *roots; /* an offset of 0 for a column with none */
} merge;

/* The entries beside and on the diagonal where the halves meet. */
typedef struct {
    real coupling, diagonal;
} joint;

INLINE bool is_open_end(merge m, int j) { return SINGULAR && m.open && j == m.count - 1; }

INLINE real z_of(merge m, int j, joint between) {
    if (!SINGULAR) return j < m.left ? m.lasts[j] : between.coupling < 0 ? -m.firsts[j] : m.firsts[j];
    const real z = j < m.left ? between.diagonal * m.lasts[j] : between.coupling * m.firsts[j];
    return j == m.left - 1 && absolute(z) < EPS / 16 ? EPS / 16 : z;
}

INLINE void set_term(merge m, int j, joint between) {
    const real rho = SINGULAR ? 1 : absolute(between.coupling), z = z_of(m, j, between);
    const real grain = (real)1 / 16, value = m.values[j];
    const bool takes_joint = SINGULAR && j == m.left - 1, live = takes_joint || rho * absolute(z) > EPS;
    real pole = absolute(value) < grain ? with_sign_of((absolute(value) + grain) - grain, value) : value;
    if (SINGULAR && !takes_joint && !is_open_end(m, j)) pole = larger(pole, 2 * EPS * grain);
    const term t = {live ? pole : NO_POLE, live ? rho * z * z : 0};
    m.terms[j] = t;
    m.z[j] = live ? z : 0;
    m.edges[j] = j < m.left ? m.firsts[j] : m.lasts[j];
}

INLINE real value_at(root x) {
    if (!SINGULAR || x.offset == 0) return x.origin + x.offset;
    const real square = multiply_add(x.origin, x.origin, x.offset);
    return multiply_add(x.offset,
                        moderate_reciprocal(multiply_add(square, moderate_inverse_root(square), x.origin)),
                        x.origin);
}

/* False if it does not converge. */
INLINE bool set_root(merge m, int j) {
    const term t = m.terms[j];
    root x = {t.pole, 0};
    bool found = true;
    if (t.weight > 0) {
        real next = NO_POLE, total = 0, tied = 0, tied_before = 0;
        FOR_BY_4 (int k = 0; k < m.count; k++) {
            const term other = m.terms[k];
            next = other.pole > t.pole && other.pole < next ? other.pole : next;
            total += other.weight;
            tied_before = k == j ? tied : tied_before;
            tied += other.pole == t.pole ? other.weight : 0;
        }
        const bool last = next == NO_POLE;
        if (tied_before == 0)
            found =
                find_root(m.terms, m.count, t.pole, next, last ? 2 * total : beyond(next, t.pole), last, &x);
        m.values[j] = value_at(x);
        m.z[j] *= moderate_inverse_root(tied);
        m.own[j] = -tied_before * moderate_reciprocal(t.weight);
    }
    m.roots[j] = x;
    return found;
}

/* Gu and Eisenstat: the z for which the computed roots are exact, which makes the vectors orthogonal. */
INLINE void correct_z(merge m, int j) {
    const term t = m.terms[j];
    if (t.weight == 0) return;
    real product = 1;
    FOR_BY_4 (int k = 0; k < m.count; k++) {
        const root x = m.roots[k];
        const real gap = beyond(m.terms[k].pole, t.pole), distance = beyond(x.origin, t.pole) + x.offset;
        product *= x.offset == 0 ? 1 : distance * moderate_reciprocal(gap == 0 ? 1 : gap);
    }
    m.z[j] *= product * moderate_inverse_root(product);
}

/* What gives column j of the merge's own vectors, at some scale. */
typedef struct {
    int j;
    root x;
    real own;
} recipe;

INLINE recipe recipe_for(merge m, int j) {
    const recipe r = {j, m.roots[j], m.terms[j].weight > 0 ? m.own[j] * m.z[j] : 1};
    return r;
}

INLINE real component(merge m, recipe r, int k) {
    const real distance = beyond(m.terms[k].pole, r.x.origin) - r.x.offset, z = m.z[k];
    const real without_root = k == r.j ? r.own : k < r.j && distance == 0 ? z : 0;
    return r.x.offset == 0 ? without_root : z * (r.x.offset * rough_reciprocal(distance));
}

/* Gives the factor that brings the vector to norm 1. */
INLINE real set_ends(merge m, recipe r) {
    real squares = 0, first = 0, last = 0;
    FOR_BY_4 (int k = 0; k < m.count; k++) {
        const real u = component(m, r, k);
        squares = multiply_add(u, u, squares);
        if (k < m.left)
            first = multiply_add(u, m.edges[k], first);
        else
            last = multiply_add(u, m.edges[k], last);
    }
    const real factor = squares == 1 ? 1 : moderate_inverse_root(squares);
    m.firsts[r.j] = first * factor;
    m.lasts[r.j] = last * factor;
    return factor;
}

/* Entry k of M v, times `gain`. A column with no root has nothing in the joining row. */
INLINE real left_component(merge m, recipe r, int k, real gain) {
    if (r.x.offset == 0) return is_open_end(m, r.j) ? (real)(k == r.j) : component(m, r, k) * gain;
    return k == m.left - 1 ? -r.x.offset * gain : component(m, r, k) * gain * m.terms[k].pole;
}

/* The gain that brings M v to norm 1. `factor` does so for v, and so nearly does with the value. */
INLINE real left_gain(merge m, recipe r, real factor) {
    if (r.x.offset == 0) return factor;
    const real gain = factor * rough_reciprocal(m.values[r.j]);
    real squares = 0;
    FOR_BY_4 (int k = 0; k < m.count; k++)
        squares = plus_square(squares, from_real(left_component(m, r, k, gain)));
    return gain * moderate_inverse_root(squares);
}
