/* Cyclic Jacobi with a matrix in each lane. A lane that has converged gets only identities. */
#pragma once
#include "eigh/lane_steps.h"
#include "eigh/rotation.h"

/* A = Jᴴ A J and Z = Z J, which zeroes a[q, p], for p < q. */
INLINE void annihilate(holding h, int n, bool vectors, int p, int q, real least) {
    const scalar b = *at(h.a, q, p);
    const mask wanted = square_of(b) > least;
    if (!any(wanted)) return;
    const angle turn = diagonalising(h.d[p], h.d[q], square_of(b), wanted);
    const scalar sine = scaled(b, turn.gain);
    h.d[p] -= turn.shift;
    h.d[q] += turn.shift;
    *at(h.a, q, p) = choose(wanted, scalar_of(0), b);
    SIZED_FOR (int i = 0; i < p; i++) rotate(at(h.a, p, i), at(h.a, q, i), turn.cosine, conjugated(sine));
    SIZED_FOR (int i = p + 1; i < q; i++) {
        scalar mirrored = conjugated(*at(h.a, q, i));
        rotate(at(h.a, i, p), &mirrored, turn.cosine, sine);
        *at(h.a, q, i) = conjugated(mirrored);
    }
    SIZED_FOR (int i = q + 1; i < n; i++) rotate(at(h.a, i, p), at(h.a, i, q), turn.cosine, sine);
    if (vectors)
        SIZED_FOR (int i = 0; i < n; i++) rotate(at(h.z, i, p), at(h.z, i, q), turn.cosine, sine);
}

/* Gives the lanes that have not converged. */
INLINE mask jacobi(const eigh_job *job, holding h, int n, bool vectors, real largest) {
    if (vectors) set_identity(h.z, n);
    ROLLED_FOR (int sweep = 0;; sweep++) {
        real worst = real_of(0), diagonal = real_of(0);
        SIZED_FOR (int q = 0; q < n; q++) diagonal = larger(diagonal, absolute(h.d[q]));
        const real negligible = negligible_square(job, largest, diagonal);
        SIZED_FOR (int q = 1; q < n; q++)
            SIZED_FOR (int p = 0; p < q; p++) worst = larger(worst, square_of(*at(h.a, q, p)));
        if (!any(worst > negligible) || sweep == job->most_sweeps) return worst > negligible;
        const real least = select_real(worst > negligible, negligible * WORTH_ROTATING, negligible);
        SIZED_FOR (int p = 0; p < n - 1; p++)
            SIZED_FOR (int q = p + 1; q < n; q++) annihilate(h, n, vectors, p, q, least);
    }
}
