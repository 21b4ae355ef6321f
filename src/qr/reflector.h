/* A reflector from a column at any scale. */
#pragma once
#include "kernel/view.h"
#include "qr/reflector_from_sums.h"

/* Each regime defines how the threads that share x pool what they find. */
INLINE real pooled_sum(real own);
INLINE real pooled_largest(real own);
INLINE bool pooled_any(mask own);

INLINE real squares_of(view x, int length) {
    real even = real_of(0), odd = real_of(0); /* two chains, which overlap */
    SIZED_FOR (int i = 0; i + 1 < length; i += 2) {
        even = plus_square(even, *at(x, i, 0));
        odd = plus_square(odd, *at(x, i + 1, 0));
    }
    if (length % 2) even = plus_square(even, *at(x, length - 1, 0));
    return length > 1 ? even + odd : even;
}

/* Scales x where the `extreme` squares cannot be trusted, and gives the new sum. That is 0 only if x is. */
INLINE real rescaled_squares(view x, int length, scalar alpha, mask extreme, scaling *applied) {
    real largest = real_of(0);
    SIZED_FOR (int i = 0; i < length; i++) largest = larger(largest, largest_part(*at(x, i, 0)));
    largest = pooled_largest(largest);
    *applied = scaling_for(select_real(extreme, larger(largest, largest_part(alpha)), real_of(1)));
    SIZED_FOR (int i = 0; i < length; i++) *at(x, i, 0) = scaled(*at(x, i, 0), applied->down);
    const real least = power_of_two(integer_of(1 - EXPONENT_BIAS));
    return pooled_sum(squares_of(x, length)) + select_real(largest == 0, real_of(0), least);
}

/* `x` is this thread's share of the column, which it leaves multiplied by `by.scale`. A NaN or an Inf
   anywhere makes beta one. */
INLINE reflector reflector_given(scalar alpha, real squares, view x, int length) {
    const mask extreme = (squares < LEAST_SQUARE) | (plus_square(squares, alpha) > MOST_SQUARE);
    scaling applied = {real_of(1), real_of(1)};
    if (pooled_any(extreme)) squares = rescaled_squares(x, length, alpha, extreme, &applied);
    return reflector_from(alpha, squares, applied);
}

INLINE reflector reflector_for(scalar alpha, view x, int length) {
    return reflector_given(alpha, pooled_sum(squares_of(x, length)), x, length);
}

/* Turns w = Vᴴ c into the weights for which `count` reflectors take c to c - V w: H(0) H(1) ... c or, with
   `adjoint`, ... H(1)ᴴ H(0)ᴴ c. Below its diagonal `gram` is Vᴴ V. */
INLINE void weigh(view w, view gram, const scalar *tau, int count, bool adjoint) {
    UNROLLED_FOR (int turn = 0; turn < count; turn++) {
        const int r = adjoint ? turn : count - 1 - turn;
        scalar sum = *at(w, r, 0);
        UNROLLED_FOR (int earlier = 0; earlier < turn; earlier++) {
            const int s = adjoint ? earlier : count - 1 - earlier;
            sum = minus_product(sum, adjoint ? *at(gram, r, s) : conjugated(*at(gram, s, r)), *at(w, s, 0));
        }
        *at(w, r, 0) = multiplied(adjoint ? conjugated(tau[r]) : tau[r], sum);
    }
}
