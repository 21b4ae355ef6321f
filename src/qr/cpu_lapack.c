/* CPU kernel: one matrix at a time, from a column-major copy, of which OpenBLAS takes panels or the whole. */
#include "device/openblas.h"
#include "kernel/host_copy.h"
#include "qr/cpu.h"
#include "qr/cpu_reflectors.h"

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

static void factor_in_lapack(holding h, int first, int rows, int columns) {
    int ignored = 0;
    ROUTINE(geqrf)(&rows, &columns, at(h.a, first, first), &h.leading, h.tau.data + first, h.work,
                   &h.work_length, &ignored);
}

/* LAPACK takes each panel, and the last columns, which are too few to pay for a block reflector. */
static void factor_in_panels(holding h, int rows, int columns) {
    const reflectors all = {h.a, h.tau.data, rows, MIN(rows, columns)};
    int k = 0;
    for (; k < rows && columns - k >= 2 * PANEL_COLUMNS; k += PANEL_COLUMNS) {
        const reflectors block = block_at(all, k);
        factor_in_lapack(h, k, block.rows, block.count);
        reflect(multiply_out(block, true, h.work), from(block.v, 0, block.count), columns - k - block.count);
    }
    if (k < rows) factor_in_lapack(h, k, rows - k, columns - k);
}

/* Q replaces the reflectors, last block first. */
static void form_q(holding h, qr_form form) {
    const reflectors all = {h.a, h.tau.data, form.rows, reflector_count(form)};
    if (!prefers_tiles(form.rows, form.columns)) {
        int ignored = 0;
        FORM_Q(&form.rows, &form.q_columns, &all.count, h.a.data, &h.leading, all.tau, h.work, &h.work_length,
               &ignored);
        return;
    }
    set_to_identity(h.a, form.rows, all.count, form.q_columns);
    for (int k = last_block(all); k >= 0; k -= PANEL_COLUMNS) {
        const block_reflector q = multiply_out(block_at(all, k), false, h.work);
        set_to_identity(h.a, form.rows, k, k + q.count);
        reflect(q, from(h.a, k, k), form.q_columns - k);
    }
}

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
    if (prefers_tiles(rows, columns))
        factor_in_panels(h, rows, columns);
    else
        factor_in_lapack(h, 0, rows, columns);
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
    if (!failed) form_q(h, form);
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
