/* LAPACK's Householder reflector H = I - tau v vᴴ, for which Hᴴ (alpha, x) = (beta, 0) and v = (1, x / (alpha
   - beta)). */
#pragma once
#include "kernel/scalar.h"

typedef struct {
    real beta;
    scalar tau;
    divisor by; /* alpha - beta */
} reflector;

/* `squares` is the sum of x's, after a scaling that brings that of the whole column into a safe range. */
INLINE reflector reflector_from(scalar alpha, real squares, scaling applied) {
    const scalar head = scaled(alpha, applied.down);
    const real whole = plus_square(squares, head), inverse = moderate_inverse_root(whole);
    real norm = whole * inverse;
    norm = multiply_add(multiply_subtract(norm, norm, whole), inverse / 2, norm); /* exact for squares */
    norm = with_sign_of(norm, real_part(head));
    const scalar gap = make_scalar(real_part(head) + norm, imaginary_part(head));
    const scalar factor = IS_COMPLEX ? scaled(conjugated(gap), moderate_reciprocal(square_of(gap)))
                                     : from_real(moderate_reciprocal(real_part(gap)));
    const scalar tau = plus_scaled(scalar_of(1), head, with_sign_of(inverse, norm));

    const mask identity = (squares == 0) & (imaginary_part(alpha) == 0);
    const reflector h = {select_real(identity, real_part(alpha), -norm * applied.up),
                         choose(identity, scalar_of(0), tau),
                         {applied.down, choose(identity, scalar_of(1), factor)}};
    return h;
}
