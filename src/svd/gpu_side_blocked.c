/* GPU kernel: as gpu_side_team.c, with a block for a matrix of any size. */
#include "eigh/phase.h"
#include "kernel/block_walk.h"
#include "qr/blocked_reflectors.h"
#include "svd/relay.h"

INLINE void run(const svd_job *job, i64 block) {
    const svd_form form = job->form;
    const int side = job->part.side, n = form.n, rows = side_rows(form, side),
              columns = side_columns(form, side);
    const reduced r = reduced_at(job, block, form.rows, n);
    const view z = view_of(&job->batch, &job->sides[side], job->part.first + block);
    const bool failed = has_failed(job, block, n);
    ROLLED_FOR (walk w = start_walk(rows, columns); walking(w); w = advanced(w))
        if (MAX(w.row, w.column) >= n)
            *at(z, w.row, w.column) = failed ? scalar_nan() : one_if(w.row == w.column);
    barrier();
    if (failed || n == 0) return;
    apply_reflectors(from(reflectors_of(r, side), side, 0), array_after(r, TAUS + side), rows - side,
                     n - side, from(z, side, 0), columns, false);
    if (form.task != DECOMPOSE) return;
    scalar *leaders = array_after(r, LEADERS);
    ROLLED_FOR (int j = thread_index(); j < columns; j += THREADS) {
        if (j < n && side == side_of_u(form)) {
            follow(from(z, 0, j), rows, opposite_of(leaders[j]));
        } else {
            const leader first = fix_phase(from(z, 0, j), rows);
            if (j < n) leaders[j] = first.entry;
        }
    }
}

ENTRY(run, svd_job)
