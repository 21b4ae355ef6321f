/* CPU kernel: one matrix at a time, from a column-major copy of its lower triangle, by halves or OpenBLAS. */
#include "cholesky/cpu.h"
#include "cholesky/cpu_halves.h"
#include "cholesky/pivot.h"
#include "kernel/host_copy.h"
#include "triangular/host.h"

void ROUTINE(potrf)(const char *uplo, const int *n, scalar *a, const int *lda, int *info);

/* False if the triangle has a NaN or an Inf. */
static bool take_triangle(view l, view a, cholesky_form form) {
    const bool suspect = copy_in_lower(l, a, form.n);
    for (int j = 0; j < form.n; j++) {
        *at(l, j, j) = diagonal_as_read(form.task, *at(l, j, j));
        if (suspect && shows_non_finite(trace_run(at(l, j, j), form.n - j))) return false;
    }
    return true;
}

static int factor(view l, int n) {
    const int leading = (int)l.column_step;
    int info = 0;
    if (prefers_tiles(n, n))
        factor_by_halves(l, pad_with_zeros(l, n, n), n);
    else
        ROUTINE(potrf)("L", &n, l.data, &leading, &info);
    return info;
}

/* Leaves the factor in `l`, and gives `info`. */
static int prepare(view l, view a, cholesky_form form) {
    if (!take_triangle(l, a, form)) return NOT_FINITE;
    const int info = form.task == SUBSTITUTE ? 0 : factor(l, form.n);
    for (int k = 0; k < (info ? info : form.n); k++) /* neither reports a NaN pivot */
        if (is_bad_pivot(form.task, *at(l, k, k))) return k + 1;
    return info;
}

static void store_factor(view result, view l, int n) {
    const bool by_columns = result.row_step == 1;
    for (int top = 0; top < n; top += TRIANGLE_BAND) {
        const int end = MIN(top + TRIANGLE_BAND, n);
        for (int j = top; j < end; j++) memset(at(l, top, j), 0, (j - top) * sizeof(scalar));
        copy_out(from(result, top, 0), from(l, top, 0), end - top, end);
        const view zeros = by_columns ? transposed(from(result, top, end)) : from(result, top, end);
        for (int line = 0; line < (by_columns ? n - end : end - top); line++)
            for (int e = 0; e < (by_columns ? end - top : n - end); e++) *at(zeros, line, e) = scalar_of(0);
    }
}

/* X = L⁻ᴴ L⁻¹ B, where Lᴴ X = Y is Lᵀ conj(X) = conj(Y). */
static void solve_chunk(const cholesky_job *job, view b, view l, view x, int columns) {
    const int n = job->form.n;
    copy_in(x, b, n, columns);
    if (job->conjugate) conjugate_all(transposed(x), columns, n);
    solve_triangle(l, false, false, x, n, columns);
    conjugate_all(transposed(x), columns, n);
    solve_triangle(transposed(l), true, false, x, n, columns);
    if (!job->conjugate) conjugate_all(transposed(x), columns, n);
}

static void solve_all(const cholesky_job *job, view b, view result, view l, view x) {
    for (i64 first = 0; first < job->right_hand_sides; first += job->form.chunk) {
        const int columns = (int)MIN(job->form.chunk, job->right_hand_sides - first);
        solve_chunk(job, from(b, 0, first), l, x, columns);
        copy_out(from(result, 0, first), x, job->form.n, columns);
    }
}

/* False, with nothing written, if anything is amiss. Searching a copy then says what. */
static bool solve_without_a_copy(const cholesky_job *job, i64 index, view x) {
    const int n = job->form.n, columns = (int)MIN(job->right_hand_sides, FEW_COLUMNS + 1);
    if (job->form.task != SUBSTITUTE || columns == 0 || columns > FEW_COLUMNS) return false;
    const view l = view_of(&job->batch, &job->a, index);
    if (!has_sound_pivots(l, n)) return false;
    solve_chunk(job, view_of(&job->batch, &job->b, index), l, x, columns);
    if (has_non_finite(x, n, columns)) return false;
    copy_out(view_of(&job->batch, &job->result, index), x, n, columns);
    store_info(&job->batch, &job->info, index, 0);
    return true;
}

void CPU_KERNEL(cholesky_lapack)(const void *work, i64 first, i64 count, void *scratch) {
    const cholesky_job *job = work;
    const cholesky_form form = job->form;
    const cholesky_memory memory = lapack_memory_of(form);
    const view l = make_view(scratch, 1, memory.step), x = make_view(l.data + memory.x_at, 1, memory.step);
    for (i64 index = first; index < first + count; index++) {
        if (solve_without_a_copy(job, index, x)) continue;
        const view result = view_of(&job->batch, &job->result, index);
        const int info = prepare(l, view_of(&job->batch, &job->a, index), form);
        store_info(&job->batch, &job->info, index, info);
        if (info)
            fill_with_nan(result, form.n, form.task == FACTOR ? form.n : job->right_hand_sides);
        else if (form.task == FACTOR)
            store_factor(result, l, form.n);
        else
            solve_all(job, view_of(&job->batch, &job->b, index), result, l, x);
    }
}
