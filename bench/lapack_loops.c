/* A loop over LAPACK or BLAS for each operation. */
#include <float.h>
#include <string.h>

#include "loops.h"

typedef const int *in;
typedef const char *flag; /* each adds its length to the end of the arguments */
typedef void getrf(in, in, void *, in, int *, int *);
typedef void getrs(flag, in, in, void *, in, int *, void *, in, int *, size_t);
typedef void getri(in, void *, in, int *, void *, in, int *);
typedef void trtrs(flag, flag, flag, in, in, void *, in, void *, in, int *, size_t, size_t, size_t);
typedef void potrf(flag, in, void *, in, int *, size_t);
typedef void potrs(flag, in, in, void *, in, void *, in, int *, size_t);
typedef void geqrf(in, in, void *, in, void *, void *, in, int *);
typedef void orgqr(in, in, in, void *, in, void *, void *, in, int *);
typedef void syev(flag, flag, in, void *, in, void *, void *, in, int *, size_t, size_t);
typedef void heev(flag, flag, in, void *, in, void *, void *, in, void *, int *, size_t, size_t);
typedef void syevd(flag, flag, in, void *, in, void *, void *, in, int *, in, int *, size_t, size_t);
typedef void heevd(flag, flag, in, void *, in, void *, void *, in, void *, in, int *, in, int *, size_t,
                   size_t);
typedef void gesvd(flag, flag, in, in, void *, in, void *, void *, in, void *, in, void *, in, int *, size_t,
                   size_t);
typedef void complex_gesvd(flag, flag, in, in, void *, in, void *, void *, in, void *, in, void *, in, void *,
                           int *, size_t, size_t);
typedef void gesdd(flag, in, in, void *, in, void *, void *, in, void *, in, void *, in, int *, int *,
                   size_t);
typedef void complex_gesdd(flag, in, in, void *, in, void *, void *, in, void *, in, void *, in, void *,
                           int *, int *, size_t);
typedef void gelsd(in, in, in, void *, in, void *, in, void *, const void *, int *, void *, in, int *, int *);
typedef void complex_gelsd(in, in, in, void *, in, void *, in, void *, const void *, int *, void *, in,
                           void *, int *, int *);
typedef void syrk(flag, flag, in, in, const void *, void *, in, const void *, void *, in, size_t, size_t);

static int info;

static char *square(const problem *p, char *batch, int64_t i) { return member(p, batch, p->n, i); }
static int *pivots_of(const problem *p, char *batch, int64_t i) { return (int *)batch + i * p->n; }

static char *copy_matrix(const problem *p, char *to, int64_t i) {
    return memcpy(to, square(p, p->input[0], i), p->n * p->n * p->element_bytes);
}

static char *copy_right_hand_sides(const problem *p, char *b, int64_t i) {
    return memcpy(member(p, p->result[0], p->columns, i), member(p, b, p->columns, i),
                  p->n * p->columns * p->element_bytes);
}

void lu_factor_loop(const problem *p, getrf *factor) {
    const int n = (int)p->n;
    for (int64_t i = 0; i < p->batch; i++)
        factor(&n, &n, copy_matrix(p, square(p, p->result[0], i), i), &n, pivots_of(p, p->result[1], i),
               &info);
}

void solve_loop(const problem *p, getrf *factor, getrs *solve) {
    const int n = (int)p->n, columns = (int)p->columns;
    for (int64_t i = 0; i < p->batch; i++) {
        factor(&n, &n, copy_matrix(p, p->scratch, i), &n, p->integers, &info);
        solve("N", &n, &columns, p->scratch, &n, p->integers, copy_right_hand_sides(p, p->input[1], i), &n,
              &info, 1);
    }
}

void inv_loop(const problem *p, getrf *factor, getri *invert) {
    const int n = (int)p->n, work = (int)p->work_count;
    for (int64_t i = 0; i < p->batch; i++) {
        char *a = copy_matrix(p, square(p, p->result[0], i), i);
        factor(&n, &n, a, &n, p->integers, &info);
        invert(&n, a, &n, p->integers, p->work, &work, &info);
    }
}

void lu_solve_loop(const problem *p, getrs *solve) {
    const int n = (int)p->n, columns = (int)p->columns;
    for (int64_t i = 0; i < p->batch; i++)
        solve("N", &n, &columns, square(p, p->input[0], i), &n, pivots_of(p, p->input[1], i),
              copy_right_hand_sides(p, p->input[2], i), &n, &info, 1);
}

void solve_triangular_loop(const problem *p, trtrs *solve) {
    const int n = (int)p->n, columns = (int)p->columns;
    for (int64_t i = 0; i < p->batch; i++)
        solve("U", "N", "N", &n, &columns, square(p, p->input[0], i), &n,
              copy_right_hand_sides(p, p->input[1], i), &n, &info, 1, 1, 1);
}

/* It leaves the upper triangle as it was. */
void cholesky_loop(const problem *p, potrf *factor) {
    const int n = (int)p->n;
    for (int64_t i = 0; i < p->batch; i++)
        factor("L", &n, copy_matrix(p, square(p, p->result[0], i), i), &n, &info, 1);
}

static void substitute(const problem *p, potrs *solve, char *factor, int64_t i) {
    const int n = (int)p->n, columns = (int)p->columns;
    solve("L", &n, &columns, factor, &n, copy_right_hand_sides(p, p->input[1], i), &n, &info, 1);
}

void cho_solve_loop(const problem *p, potrs *solve) {
    for (int64_t i = 0; i < p->batch; i++) substitute(p, solve, square(p, p->input[0], i), i);
}

void solve_positive_loop(const problem *p, potrf *factor, potrs *solve) {
    const int n = (int)p->n;
    for (int64_t i = 0; i < p->batch; i++) {
        factor("L", &n, copy_matrix(p, p->scratch, i), &n, &info, 1);
        substitute(p, solve, p->scratch, i);
    }
}

void geqrf_loop(const problem *p, geqrf *factor) {
    const int n = (int)p->n, work = (int)p->work_count;
    for (int64_t i = 0; i < p->batch; i++)
        factor(&n, &n, copy_matrix(p, square(p, p->result[0], i), i), &n, member(p, p->result[1], 1, i),
               p->work, &work, &info);
}

void orgqr_loop(const problem *p, orgqr *form) {
    const int n = (int)p->n, work = (int)p->work_count;
    for (int64_t i = 0; i < p->batch; i++)
        form(&n, &n, &n, copy_matrix(p, square(p, p->result[0], i), i), &n, member(p, p->input[1], 1, i),
             p->work, &work, &info);
}

void qr_loop(const problem *p, geqrf *factor, orgqr *form) {
    const int n = (int)p->n, work = (int)p->work_count;
    const int64_t size = p->element_bytes;
    for (int64_t i = 0; i < p->batch; i++) {
        char *q = copy_matrix(p, square(p, p->result[0], i), i), *r = square(p, p->result[1], i);
        factor(&n, &n, q, &n, p->scratch, p->work, &work, &info);
        memset(r, 0, size * n * n);
        for (int j = 0; j < n; j++) memcpy(r + size * n * j, q + size * n * j, size * (j + 1));
        form(&n, &n, &n, q, &n, p->scratch, p->work, &work, &info);
    }
}

/* Vectors are wanted if there is a result for them. */
static flag job(const problem *p) { return p->result[1] ? "V" : "N"; }

static char *copy_hermitian(const problem *p, int64_t i) {
    return copy_matrix(p, p->result[1] ? square(p, p->result[1], i) : p->scratch, i);
}

static int64_t real_bytes(const problem *p) { return p->element_bytes >> p->is_complex; }
static char *values_of(const problem *p, char *batch, int64_t i) { return batch + i * p->n * real_bytes(p); }

void syev_loop(const problem *p, void (*routine)(void)) {
    const int n = (int)p->n, work = (int)p->work_count;
    for (int64_t i = 0; i < p->batch; i++) {
        char *a = copy_hermitian(p, i), *values = values_of(p, p->result[0], i);
        if (p->is_complex)
            ((heev *)routine)(job(p), "L", &n, a, &n, values, p->work, &work, p->real_work, &info, 1, 1);
        else
            ((syev *)routine)(job(p), "L", &n, a, &n, values, p->work, &work, &info, 1, 1);
    }
}

void syevd_loop(const problem *p, void (*routine)(void)) {
    const int n = (int)p->n, work = (int)p->work_count;
    for (int64_t i = 0; i < p->batch; i++) {
        char *a = copy_hermitian(p, i), *values = values_of(p, p->result[0], i);
        if (p->is_complex)
            ((heevd *)routine)(job(p), "L", &n, a, &n, values, p->work, &work, p->real_work, &work,
                               p->integers, &work, &info, 1, 1);
        else
            ((syevd *)routine)(job(p), "L", &n, a, &n, values, p->work, &work, p->integers, &work, &info, 1,
                               1);
    }
}

typedef struct {
    flag job;
    char *u, *values, *vh;
} svd_results;

static svd_results svd_results_of(const problem *p, int64_t i) {
    if (!p->result[1]) return (svd_results){"N", NULL, values_of(p, p->result[0], i), NULL};
    return (svd_results){"A", square(p, p->result[0], i), values_of(p, p->result[1], i),
                         square(p, p->result[2], i)};
}

void gesvd_loop(const problem *p, void (*routine)(void)) {
    const int n = (int)p->n, work = (int)p->work_count;
    for (int64_t i = 0; i < p->batch; i++) {
        char *a = copy_matrix(p, p->scratch, i);
        const svd_results r = svd_results_of(p, i);
        if (p->is_complex)
            ((complex_gesvd *)routine)(r.job, r.job, &n, &n, a, &n, r.values, r.u, &n, r.vh, &n, p->work,
                                       &work, p->real_work, &info, 1, 1);
        else
            ((gesvd *)routine)(r.job, r.job, &n, &n, a, &n, r.values, r.u, &n, r.vh, &n, p->work, &work,
                               &info, 1, 1);
    }
}

void gesdd_loop(const problem *p, void (*routine)(void)) {
    const int n = (int)p->n, work = (int)p->work_count;
    for (int64_t i = 0; i < p->batch; i++) {
        char *a = copy_matrix(p, p->scratch, i);
        const svd_results r = svd_results_of(p, i);
        if (p->is_complex)
            ((complex_gesdd *)routine)(r.job, &n, &n, a, &n, r.values, r.u, &n, r.vh, &n, p->work, &work,
                                       p->real_work, p->integers, &info, 1);
        else
            ((gesdd *)routine)(r.job, &n, &n, a, &n, r.values, r.u, &n, r.vh, &n, p->work, &work, p->integers,
                               &info, 1);
    }
}

/* It gives no residuals for square matrices. */
void gelsd_loop(const problem *p, void (*routine)(void)) {
    const int n = (int)p->n, columns = (int)p->columns, work = (int)p->work_count;
    const float single_cutoff = (float)n * FLT_EPSILON;
    const double double_cutoff = n * DBL_EPSILON;
    const void *cutoff = real_bytes(p) == sizeof(float) ? (const void *)&single_cutoff : &double_cutoff;
    for (int64_t i = 0; i < p->batch; i++) {
        char *a = copy_matrix(p, p->scratch, i), *x = copy_right_hand_sides(p, p->input[1], i);
        char *values = values_of(p, p->result[3], i);
        int *rank = (int *)p->result[2] + i;
        if (p->is_complex)
            ((complex_gelsd *)routine)(&n, &n, &columns, a, &n, x, &n, values, cutoff, rank, p->work, &work,
                                       p->real_work, p->integers, &info);
        else
            ((gelsd *)routine)(&n, &n, &columns, a, &n, x, &n, values, cutoff, rank, p->work, &work,
                               p->integers, &info);
    }
}

/* It writes only the lower triangle. */
void syrk_loop(const problem *p, syrk *multiply) {
    static const float single_one[2] = {1};
    static const double double_one[2] = {1}, zero[2];
    const void *one = real_bytes(p) == sizeof(float) ? (const void *)single_one : double_one;
    const int n = (int)p->n;
    for (int64_t i = 0; i < p->batch; i++)
        multiply("L", "N", &n, &n, one, square(p, p->input[0], i), &n, zero, square(p, p->result[0], i), &n,
                 1, 1);
}
