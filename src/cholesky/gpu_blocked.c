/* GPU kernel: a block takes matrices of any size in turn, right-looking, in the result or in scratch. It
   works on Lᴴ above the diagonal, along whose rows the triangular solves go, and mirrors each panel into L.
 */
#include "cholesky/memory.h"
#include "cholesky/pivot.h"
#include "kernel/block_walk.h"
#include "triangular/blocked.h"

INLINE panel_memory *on_chip(void) { return (panel_memory *)shared_memory(); }

/* Leaves the diagonal block's L at the top of the strip, and its Lᴴ in `w`. */
INLINE void factor_block(view w, int width) {
    const view l = strip_view(on_chip());
    barrier();
    ROLLED_FOR (walk e = start_walk(width, width); walking(e); e = advanced(e))
        if (e.row <= e.column) *at(l, e.column, e.row) = conjugated(*at(w, e.row, e.column));
    ROLLED_FOR (int k = 0; k < width; k++) {
        barrier();
        const pivot_root r = root_of(real_part(*at(l, k, k)));
        const int i = k + thread_index();
        barrier();
        if (i < width) {
            *at(l, i, k) = i == k ? from_real(r.root) : scaled(*at(l, i, k), r.inverse);
            *at(w, k, i) = i == k ? *at(l, i, k) : conjugated(*at(l, i, k));
        }
        barrier();
        ROLLED_FOR (int e = thread_index(); e < width * PANEL; e += THREADS) {
            const int row = e / PANEL, col = e % PANEL;
            if (k < col && col <= row)
                *at(l, row, col) =
                    minus_product(*at(l, row, col), *at(l, row, k), conjugated(*at(l, col, k)));
        }
    }
    barrier();
}

INLINE void factor(view w, int n) {
    ROLLED_FOR (int k = 0; k < n; k += PANEL) {
        const int width = MIN(PANEL, n - k), end = k + width;
        factor_block(from(w, k, k), width);
        solve_top(on_chip(), false, from(w, k, end), width, n - end);
        ROLLED_FOR (walk e = start_walk(n - k, width); walking(e); e = advanced(e))
            if (e.row > e.column)
                *at(w, k + e.row, k + e.column) = conjugated(*at(w, k + e.column, k + e.row));
        ROLLED_FOR (int top = end; top < n; top += STRIP) {
            const int height = MIN(STRIP, n - top);
            stage_strip(on_chip(), from(w, top, k), height, PANEL);
            subtract_strip(on_chip(), from(w, k, top), from(w, top, top), 0, height, n - top);
        }
    }
    barrier();
}

/* Copies the lower triangle's adjoint, or with `flip` its transpose, above the diagonal of `w`. Gives a
 * probe. */
INLINE real take_triangle(view a, view w, int n, bool flip) {
    real probe = 0;
    ROLLED_FOR (walk e = start_walk(n, n); walking(e); e = advanced(e)) {
        if (e.row < e.column) continue;
        const scalar entry = *at(a, e.row, e.column);
        const scalar read = e.row == e.column ? diagonal_as_read(TASK, entry) : entry;
        if (TASK != SUBSTITUTE) *at(w, e.column, e.row) = conjugated_if(!flip, read);
        probe = probed(probe, read);
    }
    return probe;
}

INLINE int first_bad_pivot(view l, int n) {
    bool bad = false;
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS) bad |= is_bad_pivot(TASK, *at(l, k, k));
    if (!barrier_any(bad)) return 0;
    int k = 0;
    while (!is_bad_pivot(TASK, *at(l, k, k))) k++;
    barrier();
    return k + 1;
}

/* x = source, or its conjugate, or NaN. Ends with a barrier. */
INLINE void copy_matrix(view x, view source, int rows, i64 columns, bool conjugate, bool failed) {
    ROLLED_FOR (walk e = start_walk(rows, columns); walking(e); e = advanced(e))
        *at(x, e.row, e.column) =
            failed ? scalar_nan() : conjugated_if(conjugate, *at(source, e.row, e.column));
    barrier();
}

/* X = L⁻ᴴ L⁻¹ B, where Lᴴ X = Y is Lᵀ conj(X) = conj(Y). */
INLINE void substitute(const cholesky_job *job, i64 index, view l, bool failed) {
    const view x = view_of(&job->batch, &job->result, index);
    const int n = job->form.n;
    const i64 count = job->right_hand_sides;
    copy_matrix(x, view_of(&job->batch, &job->b, index), n, count, job->conjugate, failed);
    if (failed) return;
    solve_triangle(on_chip(), l, false, false, x, n, count, false);
    if (IS_COMPLEX) copy_matrix(x, x, n, count, true, false);
    solve_triangle(on_chip(), transposed(l), true, false, x, n, count, false);
    if (IS_COMPLEX && !job->conjugate) copy_matrix(x, x, n, count, true, false);
}

INLINE void run_matrix(const cholesky_job *job, i64 index, scalar *scratch) {
    const int n = job->form.n;
    const view a = view_of(&job->batch, &job->a, index);
    /* A column-major result is the Lᴴ of conj(A), seen from the other side. */
    const bool flip = TASK == FACTOR && (job->form.result_layout & COLUMN_MAJOR);
    view w = TASK == SOLVE ? make_view(scratch, n, 1)
                           : view_of(&job->batch, TASK == FACTOR ? &job->result : &job->a, index);
    if (flip) w = transposed(w);
    const bool non_finite = barrier_any(saw_non_finite(take_triangle(a, w, n, flip)));
    if (TASK != SUBSTITUTE && !non_finite) factor(w, n);
    const int info = non_finite ? NOT_FINITE : first_bad_pivot(w, n);
    if (thread_index() == 0) store_info(&job->batch, &job->info, index, info);
    if (TASK != FACTOR)
        substitute(job, index, w, info);
    else
        ROLLED_FOR (walk e = start_walk(n, n); walking(e); e = advanced(e))
            if (info || (flip ? e.row > e.column : e.row < e.column))
                *at(w, e.row, e.column) = info ? scalar_nan() : scalar_of(0);
}

INLINE void run(const cholesky_job *job, i64 worker) {
    ROLLED_FOR (i64 index = worker; index < job->batch.count; index += job->workers.count)
        run_matrix(job, index, (scalar *)scratch_of(job->workers, worker));
}

ENTRY(run, cholesky_job)
