/* CPU kernel: one matrix at a time, from a column-major copy, by OpenBLAS or as Jacobi's only lane. */
#include "device/openblas.h"
#include "eigh/cpu.h"
#include "eigh/lane_jacobi.h"
#include "kernel/host_copy.h"
#include "qr/cpu_reflectors.h"

#if IS_COMPLEX
void ROUTINE(heev)(const char *jobz, const char *uplo, const int *n, scalar *a, const int *lda, real *w,
                   scalar *work, const int *lwork, real *rwork, int *info, size_t, size_t);
void ROUTINE(heevd)(const char *jobz, const char *uplo, const int *n, scalar *a, const int *lda, real *w,
                    scalar *work, const int *lwork, real *rwork, const int *lrwork, int *iwork,
                    const int *liwork, int *info, size_t, size_t);
#else
void ROUTINE(syev)(const char *jobz, const char *uplo, const int *n, scalar *a, const int *lda, real *w,
                   scalar *work, const int *lwork, int *info, size_t, size_t);
void ROUTINE(syevd)(const char *jobz, const char *uplo, const int *n, scalar *a, const int *lda, real *w,
                    scalar *work, const int *lwork, int *iwork, const int *liwork, int *info, size_t, size_t);
void ROUTINE(sytrd)(const char *uplo, const int *n, scalar *a, const int *lda, real *d, real *e, scalar *tau,
                    scalar *work, const int *lwork, int *info, size_t);
void ROUTINE(stedc)(const char *compz, const int *n, real *d, real *e, scalar *z, const int *ldz,
                    scalar *work, const int *lwork, int *iwork, const int *liwork, int *info, size_t);

/* syevd's steps, with a faster last one. The vectors go to Z. */
static int divide_and_reflect(holding h, int n, int room, int *iwork, int liwork) {
    const int leading = (int)h.a.column_step;
    scalar *e = at(h.z, 0, n), *tau = e + leading, *work = tau + leading;
    const int lwork = room - (int)(work - h.z.data);
    int info = 0;
    ROUTINE(sytrd)("L", &n, h.a.data, &leading, h.d, e, tau, work, &lwork, &info, 1);
    ROUTINE(stedc)("I", &n, h.d, e, h.z.data, &leading, work, &lwork, iwork, &liwork, &info, 1);
    reflect_by_all((reflectors){from(h.a, 1, 0), tau, n - 1, n - 1}, from(h.z, 1, 0), n, work);
    return info;
}
#endif

/* True if it did not converge. The vectors replace A, unless Z has its own room. */
static bool call_lapack(holding h, eigh_form form, single_memory m, scalar *elements) {
    const char *jobz = form.vectors ? "V" : "N";
    const int n = form.n, lda = (int)m.leading, lwork = (int)(m.real_work_at - m.work_at);
    const int liwork = (int)(m.elements - m.integer_work_at);
    scalar *a = h.a.data, *work = elements + m.work_at;
    int *iwork = (int *)(elements + m.integer_work_at), info = 0;
    for (int k = 0; k < n; k++) *at(h.a, k, k) = from_real(h.d[k]);
#if IS_COMPLEX
    real *rwork = (real *)(elements + m.real_work_at);
    const int lrwork = (int)(PARTS * (m.integer_work_at - m.real_work_at));
    if (m.divides)
        ROUTINE(heevd)(jobz, "L", &n, a, &lda, h.d, work, &lwork, rwork, &lrwork, iwork, &liwork, &info, 1,
                       1);
    else
        ROUTINE(heev)(jobz, "L", &n, a, &lda, h.d, work, &lwork, rwork, &info, 1, 1);
#else
    if (h.z.data != a)
        info = divide_and_reflect(h, n, lwork, iwork, liwork);
    else if (m.divides)
        ROUTINE(syevd)(jobz, "L", &n, a, &lda, h.d, work, &lwork, iwork, &liwork, &info, 1, 1);
    else
        ROUTINE(syev)(jobz, "L", &n, a, &lda, h.d, work, &lwork, &info, 1, 1);
#endif
    return info != 0;
}

static void run_matrix(const eigh_job *job, i64 index, single_memory memory, scalar *elements) {
    const eigh_form form = job->form;
    const int n = form.n;
    const view a = make_view(elements, 1, memory.leading);
    const bool z_is_apart = form.method == JACOBI || (memory.tiles && prefers_tiles(n, n));
    const holding h = {a, z_is_apart ? make_view(elements + memory.work_at, 1, memory.leading) : a,
                       (real *)(elements + memory.d_at), nullptr, nullptr};
    copy_in(a, view_of(&job->batch, &job->a, index), n, n);
    const measures m = take_scaled(job, h, n);
    bool unconverged = false;
    if (form.method == JACOBI) {
        unconverged = jacobi(job, h, n, form.vectors, m.largest);
        sort_pairs(h, n, form.vectors);
    } else if (!m.non_finite) {
        unconverged = call_lapack(h, form, memory, elements);
    }
    store_info(&job->batch, &job->info, index, finish(h, n, form.vectors, m, unconverged));
    for (int k = 0; k < n; k++) *(real *)element_at(&job->batch, &job->values, index, k, 0) = h.d[k];
    if (form.vectors) copy_out(view_of(&job->batch, &job->vectors, index), h.z, n, n);
}

void CPU_KERNEL(eigh_single)(const void *work, i64 first, i64 count, void *scratch) {
    const eigh_job *job = work;
    const single_memory memory = single_memory_of(job->form, PARTS);
    for (i64 index = first; index < first + count; index++) run_matrix(job, index, memory, scratch);
}
