/* Reading a Hermitian matrix. */
#pragma once
#include "eigh/job.h"
#include "kernel/view.h"

/* Entry (i, j) from the lower triangle. */
INLINE scalar hermitian_entry(view a, i64 i, i64 j, bool below, bool above) {
    const scalar stored = *(above ? at(a, j, i) : at(a, i, j));
    return above ? conjugated(stored) : below ? stored : from_real(real_part(stored));
}

/* The entry that the caller meant, times `by`. */
INLINE scalar as_meant(const eigh_job *job, scalar entry, real by) {
    return make_scalar(real_part(entry) * by, imaginary_part(entry) * (job->conjugate ? -by : by));
}
