/* GPU kernel: a thread adds up one entry's products over the spans of A's columns. */
#include "kernel/simt.h"
#include "syrk/entry.h"

INLINE void run(const spanned_job *spanned, i64 block) {
    const syrk_job *job = &spanned->whole;
    const i64 n = job->n, across = CEIL_DIV(n * n, THREADS), index = job->first + block / across;
    const i64 entry = block % across * THREADS + thread_index(), i = entry / n, j = entry % n;
    if (i >= n || j > i) return;
    const scalar *products = (const scalar *)matrix_at(&job->batch, &spanned->products, index) + entry;
    scalar sum = scalar_of(0);
    FOR_BY_16 (int span = 0; span < job->spans; span++) sum = added(sum, products[span * n * n]);
    const scalar z = finished(weights_of(job, job->form), job->form, sum,
                              (const scalar *)element_at(&job->batch, &job->c, index, i, j), i == j);
    *(scalar *)element_at(&job->batch, &job->result, index, i, j) = z;
    if (job->form.mirrors && i > j)
        *(scalar *)element_at(&job->batch, &job->result, index, j, i) = mirrored(z, job->form);
}

ENTRY(run, spanned_job)
