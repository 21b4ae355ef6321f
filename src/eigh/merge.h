/* One merge of divide and conquer: the eigenpairs of D + rho z zᵀ, a column at a time, in four phases with
   barriers between. T is scaled, with its largest entry near 1.

   Poles are rounded to a fine grid, so any two are either equal or well apart. The first of equal ones stands
   for them all, and each of the others gets a vector orthogonal to z among them. So deflation needs no sort,
   rotation or sequential scan. */
#pragma once
#include "eigh/secular.h"

#define NO_POLE ((real)1e6) /* far from all real ones */

/* The columns of one merge. `left` of them come from the first half. */
typedef struct {
    int count, left;
    real *values;
    real *firsts, *lasts; /* the first and last row of each vector, which give the next z */
    real *edges;          /* whichever of those is on the outside of the merged part */
    real *z;
    real *own; /* for a column with no root: its own entry, over its z */
    term *terms;
    root *roots; /* an offset of 0 for a column with none */
} merge;

/* `coupling` is the subdiagonal entry between the halves. */
INLINE void set_term(merge m, int j, real coupling) {
    const real rho = absolute(coupling), grain = (real)1 / 16, value = m.values[j];
    const real z = j < m.left ? m.lasts[j] : coupling < 0 ? -m.firsts[j] : m.firsts[j];
    const bool live = rho * absolute(z) > EPS;
    const real pole =
        absolute(value) < grain ? with_sign_of((absolute(value) + grain) - grain, value) : value;
    const term t = {live ? pole : NO_POLE, live ? rho * z * z : 0};
    m.terms[j] = t;
    m.z[j] = live ? z : 0;
    m.edges[j] = j < m.left ? m.firsts[j] : m.lasts[j];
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
            found = find_root(m.terms, m.count, t.pole, next, last ? 2 * total : next - t.pole, last, &x);
        m.values[j] = x.origin + x.offset;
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
        const real gap = m.terms[k].pole - t.pole, distance = (x.origin - t.pole) + x.offset;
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
    const real distance = (m.terms[k].pole - r.x.origin) - r.x.offset, z = m.z[k];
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
