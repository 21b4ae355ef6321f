/* CPU kernel: OpenBLAS takes one matrix at a time, from a column-major copy. */
#include "device/openblas.h"
#include "kernel/host_copy.h"
#include "qr/cpu.h"

#if IS_COMPLEX
#define FORM_Q ROUTINE(ungqr)
#else
#define FORM_Q ROUTINE(orgqr)
#endif

void ROUTINE(geqrf)(const int *m, const int *n, scalar *a, const int *lda, scalar *tau, scalar *work,
                    const int *lwork, int *info);
void FORM_Q(const int *m, const int *n, const int *k, scalar *a, const int *lda, const scalar *tau,
            scalar *work, const int *lwork, int *info);

typedef struct {
    view a, tau;
    scalar *work;
    int leading, work_length;
} holding;

/* These two give false if they meet a NaN or an Inf. */
static bool take_reflectors(const qr_job *job, i64 index, holding h) {
    const int rows = job->form.rows, count = job->form.columns;
    if (copy_in(h.a, view_of(&job->batch, &job->a, index), rows, count))
        for (int j = 0; j < count; j++)
            if (shows_non_finite(trace_run(at(h.a, j + 1, j), rows - j - 1))) return false;
    return !copy_in(h.tau, view_of(&job->batch, &job->tau, index), count, 1);
}

static bool factor(const qr_job *job, i64 index, holding h) {
    const int rows = job->form.rows, columns = job->form.columns;
    if (copy_in(h.a, view_of(&job->batch, &job->a, index), rows, columns)) return false;
    int ignored = 0;
    ROUTINE(geqrf)(&rows, &columns, h.a.data, &h.leading, h.tau.data, h.work, &h.work_length, &ignored);
    bits_vector trace = trace_run(h.tau.data, MIN(rows, columns));
    for (int j = 0; j < columns; j++) trace |= trace_run(at(h.a, 0, j), MIN(j + 1, rows));
    return !shows_non_finite(trace);
}

static void run_matrix(const qr_job *job, i64 index, holding h) {
    const qr_form form = job->form;
    const int steps = reflector_count(form);
    const bool failed = !(form.task == Q_FROM_REFLECTORS ? take_reflectors : factor)(job, index, h);
    store_info(&job->batch, &job->info, index, failed ? NOT_FINITE : 0);
    if (form.task == REFLECTORS)
        copy_out_unless(failed, view_of(&job->batch, &job->tau, index), h.tau, steps, 1);
    if (form.task != Q_FROM_REFLECTORS) {
        const view r = view_of(&job->batch, &job->r, index);
        copy_out_unless(failed, r, h.a, r_rows(form), form.columns);
        for (int i = 1; form.task != REFLECTORS && !failed && i < r_rows(form); i++)
            for (int j = 0; j < MIN(i, form.columns); j++) *at(r, i, j) = scalar_of(0);
    }
    if (!forms_q(form)) return;
    int ignored = 0;
    if (!failed)
        FORM_Q(&form.rows, &form.q_columns, &steps, h.a.data, &h.leading, h.tau.data, h.work, &h.work_length,
               &ignored);
    copy_out_unless(failed, view_of(&job->batch, &job->q, index), h.a, form.rows, form.q_columns);
}

void CPU_KERNEL(qr_lapack)(const void *work, i64 first, i64 count, void *scratch) {
    const qr_job *job = work;
    const lapack_memory memory = lapack_memory_of(job->form);
    scalar *elements = scratch;
    const holding h = {make_view(elements, 1, memory.leading), make_view(elements + memory.tau_at, 1, 1),
                       elements + memory.work_at, (int)memory.leading, (int)memory.work};
    for (i64 index = first; index < first + count; index++) run_matrix(job, index, h);
}
