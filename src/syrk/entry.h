/* The arithmetic of one entry of the result. */
#pragma once
#include "kernel/scalar.h"
#include "syrk/job.h"

/* c + a b, or with b conjugated. */
INLINE scalar plus_term(scalar c, scalar a, scalar b, bool conjugate) {
    return conjugate ? plus_inner(c, b, a) : plus_product(c, b, a);
}

typedef struct {
    scalar alpha, beta;
} weights;

/* A Hermitian job's weights are real, and each part of them scales the same part of an entry. */
INLINE weights weights_of(const syrk_job *job, syrk_form form) {
    const number alpha = (number)job->alpha[0], beta = (number)job->beta[0];
    const number alpha_im = !form.hermitian ? (number)job->alpha[1] : job->conjugate ? -alpha : alpha;
    const weights w = {make_scalar(real_of(alpha), real_of(alpha_im)),
                       make_scalar(real_of(beta), real_of(form.hermitian ? beta : (number)job->beta[1]))};
    return w;
}

INLINE scalar plus_weighted(scalar c, scalar weight, scalar z, syrk_form form) {
    if (!IS_COMPLEX || !form.hermitian) return plus_term(c, weight, z, false);
    return make_scalar(multiply_add(real_part(weight), real_part(z), real_part(c)),
                       multiply_add(imaginary_part(weight), imaginary_part(z), imaginary_part(c)));
}

/* alpha sum + beta c. Starting from +0 keeps a negative weight from giving zeros a sign. */
INLINE scalar finished(weights w, syrk_form form, scalar sum, const scalar *c, mask on_diagonal) {
    const scalar rest = form.reads_c ? plus_weighted(scalar_of(0), w.beta, *c, form) : scalar_of(0);
    const scalar z = plus_weighted(rest, w.alpha, sum, form);
    if (!form.hermitian) return z;
    return make_scalar(real_part(z), select_real(on_diagonal, real_of(0), imaginary_part(z)));
}

/* The entry across the diagonal. Subtracting leaves a zero without a sign. */
INLINE scalar mirrored(scalar z, syrk_form form) {
    return form.hermitian ? make_scalar(real_part(z), real_of(0) - imaginary_part(z)) : z;
}
