/* A product of pivots as mantissa · 2^exponent, so that no partial product overflows or underflows. */
#pragma once
#include "kernel/scalar.h"
#include "lu/job.h"

typedef struct {
    scalar mantissa;
    integer exponent;
} product;

INLINE product product_of(scalar z) {
    const integer exponent = exponent_of(magnitude(z));
    const product result = {scaled(z, power_of_two(-exponent)), exponent};
    return result;
}

INLINE product joined(product a, product b) {
    product result = product_of(multiplied(a.mantissa, b.mantissa));
    result.exponent += a.exponent + b.exponent;
    return result;
}

/* A row exchange changes the sign. */
INLINE product times_pivot(product p, scalar pivot, mask exchanged) {
    return joined(p, product_of(choose(exchanged, negated(pivot), pivot)));
}

/* Two factors reach past both ends of the range, and only the second rounds. Adding 0 turns -0 into 0. */
INLINE scalar value_of(product p) {
    const integer exponent = clamped(p.exponent, 2 - 2 * EXPONENT_BIAS, 2 * EXPONENT_BIAS),
                  half = exponent >> 1;
    const scalar z = scaled(scaled(p.mantissa, power_of_two(half)), power_of_two(exponent - half));
    return make_scalar(real_part(z) + 0, imaginary_part(z) + 0);
}

/* det A, or for LOG_DETERMINANT its sign and log |det A|. */
typedef struct {
    scalar value;
    real logarithm;
} determinant;

INLINE determinant determinant_of(product p, int task, mask invalid) {
    determinant result = {value_of(p), real_of(0)};
    if (task == LOG_DETERMINANT) {
        const real re = real_part(p.mantissa), im = imaginary_part(p.mantissa);
        const real modulus = IS_COMPLEX ? square_root(multiply_add(re, re, im * im)) : absolute(re);
        result.value = choose(modulus == 0, scalar_of(0), make_scalar(re / modulus, im / modulus));
        result.logarithm = multiply_add(real_of_integer(p.exponent), real_of((number)0.6931471805599453),
                                        logarithm(modulus));
    }
    result.value = choose(invalid, scalar_nan(), result.value);
    result.logarithm = select_real(invalid, real_nan(), result.logarithm);
    return result;
}
