/* Plain substitution, which lets Inf and NaN spread as they do in BLAS. It runs only for matrices that the
   fast kernels refuse, so one build, in double precision, serves every type and back end. */
#pragma once
#include "kernel/operand.h"

/* `t` is op(A), but for any conjugation. */
typedef struct {
    batch_shape batch;
    operand t, b, x, info;
    i64 n, columns;
    int type;
    bool lower, unit, conjugate;
} trsm_job;

typedef struct {
    double re, im;
} entry;

INLINE bool has_parts(const trsm_job *job) { return job->type == C64 || job->type == C128; }
INLINE bool is_single(const trsm_job *job) { return job->type == F32 || job->type == C64; }

INLINE entry load_entry(const trsm_job *job, const char *from) {
    double part[2] = {0, 0};
    for (int p = 0; p <= (int)has_parts(job); p++)
        part[p] = is_single(job) ? ((const float *)from)[p] : ((const double *)from)[p];
    const entry z = {part[0], part[1]};
    return z;
}

INLINE void store_entry(const trsm_job *job, char *to, entry z) {
    for (int p = 0; p <= (int)has_parts(job); p++)
        if (is_single(job))
            ((float *)to)[p] = (float)(p ? z.im : z.re);
        else
            ((double *)to)[p] = p ? z.im : z.re;
}

INLINE entry coefficient(const trsm_job *job, i64 matrix, i64 row, i64 column) {
    entry z = load_entry(job, element_at(&job->batch, &job->t, matrix, row, column));
    if (job->conjugate) z.im = -z.im;
    return z;
}

/* Real numbers stay clear of the imaginary parts, where 0 × Inf would make a NaN. */
INLINE entry entry_product(const trsm_job *job, entry a, entry b) {
    const entry of_reals = {a.re * b.re, 0}, z = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return has_parts(job) ? z : of_reals;
}

INLINE entry entry_quotient(const trsm_job *job, entry a, entry b) {
    const double size = MAX(b.re, -b.re) + MAX(b.im, -b.im), re = b.re / size, im = b.im / size;
    const double below = re * b.re + im * b.im;
    const entry of_reals = {a.re / b.re, 0}, inverse = {re / below, -im / below};
    return has_parts(job) ? entry_product(job, a, inverse) : of_reals;
}

INLINE bool was_refused(const trsm_job *job, i64 matrix) {
    return *(const int *)matrix_at(&job->batch, &job->info, matrix) != 0;
}

INLINE void substitute_column(const trsm_job *job, i64 matrix, i64 column) {
    for (i64 step = 0; step < job->n; step++) {
        const i64 i = job->lower ? step : job->n - 1 - step;
        entry sum = load_entry(job, element_at(&job->batch, &job->b, matrix, i, column));
        for (i64 earlier = 0; earlier < step; earlier++) {
            const i64 k = job->lower ? earlier : job->n - 1 - earlier;
            const entry known = load_entry(job, element_at(&job->batch, &job->x, matrix, k, column));
            const entry term = entry_product(job, coefficient(job, matrix, i, k), known);
            sum.re -= term.re;
            sum.im -= term.im;
        }
        if (!job->unit) sum = entry_quotient(job, sum, coefficient(job, matrix, i, i));
        store_entry(job, element_at(&job->batch, &job->x, matrix, i, column), sum);
    }
}
