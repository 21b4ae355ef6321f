/* Undoing the scaling of a least-squares problem, in which A and each column of B have their own. */
#pragma once
#include "kernel/scalar.h"

/* x b.up / a.up, in two even steps, so that only a result that is out of range leaves it. */
INLINE scalar unscaled_solution(scalar x, real a_up, real b_up) {
    const integer exponent = exponent_field(b_up) - exponent_field(a_up), half = exponent >> 1;
    return scaled(scaled(x, power_of_two(half)), power_of_two(exponent - half));
}

INLINE real unscaled_residual(real squares, real b_up) { return squares * b_up * b_up; }
