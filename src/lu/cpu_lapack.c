/* CPU kernel: one matrix at a time, by halves from a row-major copy, or by OpenBLAS from a column-major one.
 */
#include "kernel/host_copy.h"
#include "lu/cpu.h"
#include "lu/cpu_halves.h"
#include "lu/exchange.h"
#include "lu/results.h"
#include "triangular/host.h"

typedef void lu_routine(const int *m, const int *n, scalar *a, const int *lda, int *pivots, int *info);
lu_routine ROUTINE(getrf), ROUTINE(getrf2);
void ROUTINE(getri)(const int *n, scalar *a, const int *lda, const int *pivots, scalar *work,
                    const int *lwork, int *info);

typedef struct {
    view a, x;
    int leading;
    int *pivots; /* 0-based */
} holding;

INLINE bool is_by_halves(holding h) { return !IS_COMPLEX && h.a.row_step != 1; }

/* Tells whether it saw a NaN or an Inf, which may be outside the part that is read. */
static bool copy_in_what_is_read(view near, view far, lu_form form) {
    if (form.task != SUBSTITUTE || (form.steps.lower && form.steps.upper))
        return copy_in(near, far, form.rows, form.columns);
    return form.steps.lower ? copy_in_lower(near, far, form.rows)
                            : copy_in_lower(transposed(near), transposed(far), form.rows);
}

static bool reads_non_finite(view a, lu_form form) {
    if (form.task != SUBSTITUTE) return true;
    const substitution s = form.steps;
    for (int j = 0; j < form.columns; j++) {
        const int top = s.upper ? 0 : j + !divides(s), end = s.lower ? form.rows : j + divides(s);
        if (shows_non_finite(trace_run(at(a, top, j), end - top))) return true;
    }
    return false;
}

static void shift_pivots(int *pivots, int count, int by) {
    for (int k = 0; k < count; k++) pivots[k] += by;
}

static void factor_with(lu_routine *routine, holding h, lu_form form) {
    int ignored = 0;
    routine(&form.rows, &form.columns, h.a.data, &h.leading, h.pivots, &ignored);
    shift_pivots(h.pivots, step_count(form), -1);
}

/* False if it overflows. It may turn the matrix column-major. */
static bool factor(view source, holding *h, lu_form form) {
    if (is_by_halves(*h))
        factor_by_halves(&(elimination){h->a, h->x, form.rows, form.columns, h->pivots}, 0, form.columns);
    else
        factor_with(ROUTINE(getrf), *h, form);
    if (has_extreme_pivot(h->a, step_count(form))) { /* LAPACK's reference routine divides */
        h->a = make_view(h->a.data, 1, h->leading);
        copy_in(h->a, source, form.rows, form.columns);
        factor_with(ROUTINE(getrf2), *h, form);
    }
    real probe = 0;
    for (int k = 0; k < step_count(form); k++) probe = probed(probe, *at(h->a, k, k));
    return !saw_non_finite(probe);
}

/* False if a pivot that is given is not a row. */
static bool take_pivots(const lu_job *job, i64 index, holding h) {
    for (int k = 0; is_given_pivots(job->form) && k < job->form.rows; k++) {
        h.pivots[k] = pivot_at(pivots_of(job, index), k);
        if (!is_row(h.pivots[k], job->form.rows)) return false;
    }
    return true;
}

/* Leaves triangular factors in `h`, and gives `info`. */
static int prepare(const lu_job *job, i64 index, holding *h) {
    const lu_form form = job->form;
    const view source = view_of(&job->batch, &job->a, index);
    if (copy_in_what_is_read(h->a, source, form) && reads_non_finite(h->a, form)) return NOT_FINITE;
    if (form.task != SUBSTITUTE && !factor(source, h, form)) return NOT_FINITE;
    if (!take_pivots(job, index, *h)) return BAD_PIVOTS;
    if (form.task != SUBSTITUTE || divides(form.steps))
        for (int k = 0; k < step_count(form); k++)
            if (is_zero(*at(h->a, k, k))) return k + 1;
    return 0;
}

/* What is done to each right-hand side before the triangles, or undone after them. */
static void rearrange(holding h, substitution s, int n, int columns, bool undoing) {
    for (int j = 0; j < columns; j++) {
        scalar *x = at(h.x, 0, j);
        for (int i = 0; s.conjugate && i < n; i++) x[i] = conjugated(x[i]);
        for (int turn = 0; s.swaps == (undoing ? UNSWAP_LAST : SWAP_FIRST) && turn < n; turn++) {
            const int k = undoing ? n - 1 - turn : turn;
            const scalar upper = x[k];
            x[k] = x[h.pivots[k]];
            x[h.pivots[k]] = upper;
        }
    }
}

static void solve_chunk(view b, holding h, lu_form form, int columns) {
    const substitution s = form.steps;
    const int n = form.rows;
    copy_in(h.x, b, n, columns);
    rearrange(h, s, n, columns, false);
    if (s.lower) solve_triangle(h.a, false, s.lower == UNIT, h.x, n, columns);
    if (s.upper) solve_triangle(h.a, true, s.upper == UNIT, h.x, n, columns);
    rearrange(h, s, n, columns, true);
}

static void solve_all(const lu_job *job, view b, view result, holding h) {
    for (i64 first = 0; first < job->right_hand_sides; first += job->form.chunk) {
        const int columns = (int)MIN(job->form.chunk, job->right_hand_sides - first);
        solve_chunk(from(b, 0, first), h, job->form, columns);
        copy_out(from(result, 0, first), h.x, job->form.rows, columns);
    }
}

/* False, with nothing written, if anything is amiss. Searching a copy then says what. */
static bool solve_without_a_copy(const lu_job *job, i64 index, holding h) {
    const int n = job->form.rows, columns = job->form.chunk;
    if (job->form.task != SUBSTITUTE || columns == 0 || columns > FEW_COLUMNS) return false;
    h.a = view_of(&job->batch, &job->a, index);
    if (!take_pivots(job, index, h) || (divides(job->form.steps) && !has_sound_pivots(h.a, n))) return false;
    solve_chunk(view_of(&job->batch, &job->b, index), h, job->form, columns);
    if (has_non_finite(h.x, n, columns)) return false;
    copy_out(view_of(&job->batch, &job->result, index), h.x, n, columns);
    store_info(&job->batch, &job->info, index, 0);
    return true;
}

/* Gives where the inverse is. */
static view invert(holding h, int n) {
    if (is_by_halves(h)) {
        invert_by_halves(h.a, h.pivots, transposed(h.x), n);
        return h.x;
    }
    const int work = (int)MIN((i64)n * GETRI_COLUMNS, MOST_ROWS);
    int ignored = 0;
    shift_pivots(h.pivots, n, 1);
    ROUTINE(getri)(&n, h.a.data, &h.leading, h.pivots, h.x.data, &work, &ignored);
    return h.a;
}

static void run_matrix(const lu_job *job, i64 index, holding h) {
    const lu_form form = job->form;
    const view result = view_of(&job->batch, &job->result, index);
    const int info = prepare(job, index, &h);
    store_info(&job->batch, &job->info, index, info);
    for (int k = 0; form.task == FACTOR && k < step_count(form); k++)
        set_pivot(pivots_of(job, index), k, info < 0 ? k : h.pivots[k]);
    if (is_determinant(form)) {
        const product p = diagonal_product(h.a, own_pivots(h.pivots), info < 0 ? 0 : form.rows);
        store_determinant(job, form.task, index, p, info < 0);
    } else if (info < 0 || (info > 0 && needs_regular_matrix(form))) {
        fill_with_nan(result, form.rows, has_right_hand_sides(form) ? job->right_hand_sides : form.columns);
    } else if (has_right_hand_sides(form)) {
        solve_all(job, view_of(&job->batch, &job->b, index), result, h);
    } else {
        copy_out(result, form.task == INVERT ? invert(h, form.rows) : h.a, form.rows, form.columns);
    }
}

void CPU_KERNEL(lu_lapack)(const void *work, i64 first, i64 count, void *scratch) {
    const lu_job *job = work;
    const lapack_memory memory = lapack_memory_of(job->form);
    scalar *elements = scratch;
    const lu_form form = job->form;
    const bool is_thin = form.columns <= 64 && form.rows > 3 * form.columns; /* and so nearly all panels */
    const bool by_halves = form.task != SUBSTITUTE && !is_thin && prefers_tiles(form.rows, form.columns);
    const holding h = {by_halves ? make_view(elements, memory.row_step, 1)
                                 : make_view(elements, 1, memory.leading),
                       make_view(elements + memory.x_at, 1, memory.leading), (int)memory.leading,
                       (int *)(elements + memory.pivots_at)};
    for (i64 index = first; index < first + count; index++)
        if (!solve_without_a_copy(job, index, h)) run_matrix(job, index, h);
}
