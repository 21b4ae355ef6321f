/* GPU kernel: what comes before and after the blocked step that applies a side's reflectors. A block has a
 * matrix. */
#include "eigh/phase.h"
#include "kernel/block_walk.h"
#include "svd/relay.h"

/* Extends the real vectors by the identity. */
INLINE void pad(view z, int rows, int columns, int n, bool failed) {
    ROLLED_FOR (walk w = start_walk(rows, columns); walking(w); w = advanced(w))
        if (MAX(w.row, w.column) >= n)
            *at(z, w.row, w.column) = failed ? scalar_nan() : one_if(w.row == w.column);
}

/* W's columns lead, and U's follow them. */
INLINE void fix_phases(view z, int rows, int columns, int n, scalar *leaders, bool follows) {
    ROLLED_FOR (int j = thread_index(); j < columns; j += THREADS) {
        if (j < n && follows) {
            follow(from(z, 0, j), rows, opposite_of(leaders[j]));
        } else {
            const leader first = fix_phase(from(z, 0, j), rows);
            if (j < n) leaders[j] = first.entry;
        }
    }
}

INLINE void run(const svd_job *job, i64 block) {
    const svd_form form = job->form;
    const int side = job->part.side, n = form.n, rows = side_rows(form, side),
              columns = side_columns(form, side);
    const view z = view_of(&job->batch, &job->sides[side], job->part.first + block);
    if (PHASES)
        fix_phases(z, rows, columns, n, array_after(reduced_at(job, block, form.rows, n), LEADERS),
                   side == side_of_u(form));
    else
        pad(z, rows, columns, n, has_failed(job, block, n));
}

ENTRY(run, svd_job)
