/* Which singular values count. They are those of the scaled matrix. */
#pragma once
#include "kernel/scalar.h"

/* Whatever `rcond` is, a value counts only if it has a reciprocal. */
INLINE mask counts_in_rank(real value, real largest, double rcond) {
    return value > larger(largest * (number)rcond, power_of_two(integer_of(1 - EXPONENT_BIAS)));
}

INLINE real inverse_if(mask kept, real value) {
    return select_real(kept, moderate_reciprocal(value), real_of(0));
}

/* 0 where every equation is met, so that what is left of B is only rounding, and otherwise 1. */
INLINE real residual_weight(integer rank, int equations) {
    return select_real(rank == equations, real_of(0), real_of(1));
}
