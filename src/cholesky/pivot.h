/* The root of a pivot, and what a factor's diagonal says of its matrix. */
#pragma once
#include "cholesky/job.h"
#include "kernel/scalar.h"

typedef struct {
    real root, inverse;
} pivot_root;

/* At any scale. The root is NaN unless the pivot is positive, and then so are all later ones. */
INLINE pivot_root root_of(real pivot) {
    const real lift = select_real(pivot < LEAST_SQUARE, real_of(4294967296.0F), real_of(1));
    const real inverse = moderate_inverse_root(pivot * lift * lift) * lift, root = pivot * inverse;
    const pivot_root result = {multiply_add(multiply_subtract(root, root, pivot), inverse / 2, root),
                               inverse};
    return result;
}

/* Whether a diagonal entry of the factor gives a positive `info`. */
INLINE mask is_bad_pivot(int task, scalar entry) {
    if (task == SUBSTITUTE) return is_zero(entry);
    return saw_non_finite(real_part(entry) * 0);
}

/* The imaginary part of a Hermitian matrix's diagonal is not read. */
INLINE scalar diagonal_as_read(int task, scalar entry) {
    return task == SUBSTITUTE ? entry : from_real(real_part(entry));
}
