/* CPU kernel: OpenBLAS takes one matrix at a time, from a column-major copy. */
#include "device/openblas.h"
#include "kernel/host_copy.h"
#include "qr/cpu_reflectors.h"
#include "svd/rescale.h"
#include "svd/scratch_holding.h"

#if IS_COMPLEX
#define REAL_WORK(argument) argument,
#else
#define REAL_WORK(argument)
#endif

void ROUTINE(gesdd)(const char *job, const int *m, const int *n, scalar *a, const int *lda, real *s,
                    scalar *u, const int *ldu, scalar *vt, const int *ldvt, scalar *work, const int *lwork,
                    REAL_WORK(real *rwork) int *iwork, int *info, size_t);
void ROUTINE(gesvd)(const char *jobu, const char *jobvt, const int *m, const int *n, scalar *a,
                    const int *lda, real *s, scalar *u, const int *ldu, scalar *vt, const int *ldvt,
                    scalar *work, const int *lwork, REAL_WORK(real *rwork) int *info, size_t, size_t);
void ROUTINE(gelsd)(const int *m, const int *n, const int *nrhs, scalar *a, const int *lda, scalar *b,
                    const int *ldb, real *s, const real *rcond, int *rank, scalar *work, const int *lwork,
                    REAL_WORK(real *rwork) int *iwork, int *info);

#if !IS_COMPLEX
void ROUTINE(gebrd)(const int *m, const int *n, scalar *a, const int *lda, real *d, real *e, scalar *tauq,
                    scalar *taup, scalar *work, const int *lwork, int *info);
void ROUTINE(bdsdc)(const char *uplo, const char *compq, const int *n, real *d, real *e, scalar *u,
                    const int *ldu, scalar *vt, const int *ldvt, scalar *q, int *iq, scalar *work, int *iwork,
                    int *info, size_t, size_t);

/* gesdd's steps for a matrix that is not tall enough for a QR first, with a faster last one. */
static int divide_and_reflect(holding h, svd_form form, lapack_memory m, view spare) {
    const view u = h.sides[LONG_SIDE], w = h.sides[SHORT_SIDE];
    const int n = form.n, lda = (int)h.a.column_step, ldvt = (int)spare.column_step, lwork = (int)m.work;
    scalar *work = h.a.data + m.work_at;
    int info = 0;
    ROUTINE(gebrd)(&form.rows, &n, h.a.data, &lda, h.d, h.e, h.tau[LONG_SIDE], h.tau[SHORT_SIDE], work,
                   &lwork, &info);
    set_to_identity(u, form.rows, 0, form.long_columns);
    ROUTINE(bdsdc)("U", "I", &n, h.d, h.e, u.data, &lda, spare.data, &ldvt, nullptr, nullptr, work,
                   (int *)(h.a.data + m.integer_work_at), &info, 1, 1);
    copy_in(w, transposed(spare), n, n);
    reflect_by_all((reflectors){h.a, h.tau[LONG_SIDE], form.rows, n}, u, form.long_columns, work);
    reflect_by_all((reflectors){from(transposed(h.a), 1, 0), h.tau[SHORT_SIDE], n - 1, n - 1}, from(w, 1, 0),
                   n, work);
    return info;
}
#endif

/* `spare` gets the short side's transpose on the way. */
static int call_lapack(holding h, svd_form form, lapack_memory m, view spare) {
#if !IS_COMPLEX
    if (has_vectors(form) && prefers_tiles(form.rows, form.n) && 6 * form.rows < 11 * form.n)
        return divide_and_reflect(h, form, m, spare);
#endif
    const char *job = !has_vectors(form) ? "N" : form.long_columns > form.n ? "A" : "S";
    const int lda = (int)h.a.column_step, ldvt = (int)spare.column_step, lwork = (int)m.work;
    scalar *a = h.a.data, *u = h.sides[LONG_SIDE].data;
    int info = 0;
    if (m.divides)
        ROUTINE(gesdd)(job, &form.rows, &form.n, a, &lda, h.d, u, &lda, spare.data, &ldvt, a + m.work_at,
                       &lwork, REAL_WORK((real *)(a + m.real_work_at))(int *)(a + m.integer_work_at), &info,
                       1);
    else
        ROUTINE(gesvd)(job, job, &form.rows, &form.n, a, &lda, h.d, u, &lda, spare.data, &ldvt, a + m.work_at,
                       &lwork, REAL_WORK((real *)(a + m.real_work_at)) & info, 1, 1);
    if (has_vectors(form)) copy_in(h.sides[SHORT_SIDE], transposed(spare), form.n, form.n);
    return info;
}

/* True if it did not converge. */
static bool decompose(holding h, svd_form form, lapack_memory m, view spare) {
    const int info = call_lapack(h, form, m, spare);
    for (int k = 0; k < form.n; k++) h.d[k] = absolute(h.d[k]); /* not -0 */
    return info != 0;
}

/* C = alpha op(A) op(B) + beta C, where `ops` names both. */
static void multiply(const char *ops, number alpha, view a, view b, number beta, view c, int rows,
                     int columns, int depth) {
    const scalar factors[] = {scalar_of(alpha), scalar_of(beta)};
    const int leading[] = {(int)a.column_step, (int)b.column_step, (int)c.column_step};
    ROUTINE(gemm)(ops, ops + 1, &rows, &columns, &depth, factors, a.data, leading, b.data, leading + 1,
                  factors + 1, c.data, leading + 2);
}

/* conj(U S⁻¹ Wᵀ), the pseudo-inverse's transpose, replaces A. The inverses of the values are in `e`. */
static void pseudo_invert(holding h, svd_form form, real down) {
    const view w = h.sides[SHORT_SIDE];
    for (int k = 0; k < form.n; k++)
        for (int i = 0; i < form.n; i++) *at(w, i, k) = scaled(*at(w, i, k), h.e[k]);
    multiply("NT", 1, h.sides[LONG_SIDE], w, 0, h.a, form.rows, form.n, form.n);
    for (int j = 0; j < form.n; j++)
        for (int i = 0; i < form.rows; i++) *at(h.a, i, j) = scaled(conjugated(*at(h.a, i, j)), down);
}

/* conj(x) = W S⁻¹ conj(c) and b -= U c, where c = Uᴴ b for the columns of U that count. */
static void solve_columns(holding h, svd_form form, view c, int columns, int rank) {
    const view u = side_view(h, side_of_u(form)), w = side_view(h, side_of_w(form));
    const int equations = side_rows(form, side_of_u(form)), unknowns = side_rows(form, side_of_w(form));
    multiply("CN", 1, u, h.b, 0, c, form.n, columns, equations);
    multiply("NN", -1, u, c, 1, h.b, equations, columns, rank);
    for (int j = 0; j < columns; j++)
        for (int k = 0; k < form.n; k++) *at(c, k, j) = conjugated(scaled(*at(c, k, j), h.e[k]));
    multiply("NN", 1, w, c, 0, h.x, unknowns, columns, form.n);
}

/* Some right-hand sides, each scaled by itself. */
typedef struct {
    i64 first;
    int columns;
    real ups[WIDEST_CHUNK];
} chunk;

static void take_chunk(const svd_job *job, i64 index, holding h, chunk *part) {
    const int equations = side_rows(job->form, side_of_u(job->form));
    part->columns = (int)MIN(job->form.chunk, job->right_hand_sides - part->first);
    copy_in(h.b, from(view_of(&job->batch, &job->b, index), 0, part->first), equations, part->columns);
    for (int j = 0; j < part->columns; j++) part->ups[j] = scale_column(from(h.b, 0, j), equations);
}

/* From the residuals in `b`, and the solutions' conjugates in `x`. */
static void store_chunk(const svd_job *job, i64 index, holding h, const chunk *part, real up, int rank) {
    const svd_form form = job->form;
    const int equations = side_rows(form, side_of_u(form)), unknowns = side_rows(form, side_of_w(form));
    for (int j = 0; j < part->columns; j++) {
        double squares = 0;
        for (int i = 0; i < equations; i++) squares += square_of(*at(h.b, i, j));
        *(real *)element_at(&job->batch, &job->residuals, index, 0, part->first + j) =
            rank < 0 ? real_nan()
                     : unscaled_residual((real)squares * residual_weight(rank, equations), part->ups[j]);
        for (int i = 0; i < unknowns; i++)
            *at(h.x, i, j) = unscaled_solution(conjugated(*at(h.x, i, j)), up, part->ups[j]);
    }
    copy_out_unless(rank < 0, from(view_of(&job->batch, &job->x, index), 0, part->first), h.x, unknowns,
                    part->columns);
}

static void store_solutions(const svd_job *job, i64 index, holding h, view c, real up, int rank) {
    chunk part;
    for (part.first = 0; part.first < job->right_hand_sides; part.first += part.columns) {
        take_chunk(job, index, h, &part);
        if (rank >= 0) solve_columns(h, job->form, c, part.columns, rank);
        store_chunk(job, index, h, &part, up, rank);
    }
}

/* gelsd turns B, and so never forms U. It rounds tiny values up, ignores an `rcond` of 1, and has workspaces
 * that fit in gesdd's only from some size. */
static bool spares_u(const svd_job *job, lapack_memory m) {
    const svd_form form = job->form;
    const bool is_few = job->right_hand_sides > 0 && job->right_hand_sides <= MIN(form.chunk, form.n);
    return form.task == LEAST_SQUARES && is_few && form.n >= 40 && m.divides &&
           job->rcond > power_of_two(2 - MANTISSA_BITS) && (real)job->rcond < 1;
}

/* Leaves the values in `d`, and the only chunk ready to store. At a short rank gelsd has no residuals, so
 * then it restores A and gives false. */
static bool solve_without_u(const svd_job *job, i64 index, holding h, lapack_memory m, chunk *part) {
    const svd_form form = job->form;
    const int equations = side_rows(form, side_of_u(form)), unknowns = side_rows(form, side_of_w(form));
    const view kept = h.sides[LONG_SIDE], a = form.wide ? make_view(h.a.data, 1, form.n) : h.a;
    const view both = form.wide ? h.x : h.b; /* B, and then X above the residuals' coordinates */
    copy_in(kept, h.a, form.rows, form.n);
    if (form.wide) copy_in(a, transposed(kept), equations, unknowns);
    take_chunk(job, index, h, part);
    if (form.wide) copy_in(both, h.b, equations, part->columns);
    bool is_bad[WIDEST_CHUNK] = {};
    for (int j = 0; j < part->columns; j++) { /* it scales B as a whole, so one NaN would spoil all */
        is_bad[j] = shows_non_finite(trace_run(at(both, 0, j), equations));
        if (is_bad[j]) memset(at(both, 0, j), 0, equations * sizeof(scalar));
    }

    const int lda = (int)a.column_step, ldb = (int)both.column_step, lwork = (int)m.work;
    const int columns = part->columns;
    int rank = 0, info = 0;
    ROUTINE(gelsd)(&equations, &unknowns, &columns, a.data, &lda, both.data, &ldb, h.d,
                   &(real){(real)job->rcond}, &rank, a.data + m.work_at, &lwork,
                   REAL_WORK((real *)(a.data + m.real_work_at))(int *)(a.data + m.integer_work_at), &info);
    if (info || rank < form.n || !counts_in_rank(h.d[form.n - 1], h.d[0], job->rcond)) {
        copy_in(h.a, kept, form.rows, form.n);
        return false;
    }

    if (!form.wide) copy_in(h.x, both, unknowns, columns);
    conjugate_all(transposed(h.x), columns, unknowns);
    for (int j = 0; j < columns; j++) {
        memset(at(h.b, 0, j), 0, form.n * sizeof(scalar));
        if (!is_bad[j]) continue;
        fill_with_nan(from(h.x, 0, j), unknowns, 1);
        *at(h.b, 0, j) = scalar_nan();
    }
    return true;
}

static void run_matrix(const svd_job *job, i64 index, lapack_memory memory, scalar *elements) {
    const svd_form form = job->form;
    const holding h = holding_in(elements, memory.held, form);
    const view spare = make_view(elements + memory.spare_at, 1, memory.held.steps[SHORT_SIDE]);
    copy_in(h.a, view_of(&job->batch, &job->a, index), form.rows, form.n);
    const measures m = scale_matrix(transposed(h.a), form.n, form.rows);
    chunk only = {};
    const bool is_solved =
        !m.non_finite && spares_u(job, memory) && solve_without_u(job, index, h, memory, &only);
    const int info = info_of(m, !is_solved && !m.non_finite && decompose(h, form, memory, spare));
    const int rank = finish_values(job, h, form, m, info);
    store_info(&job->batch, &job->info, index, info);
    store_info(&job->batch, &job->rank, index, rank);
    for (int k = 0; job->values.data && k < form.n; k++)
        *(real *)element_at(&job->batch, &job->values, index, k, 0) = h.d[k];
    if (form.task == DECOMPOSE) {
        if (!info) fix_phases(h, form);
        for (int side = 0; side < 2; side++)
            copy_out_unless(info, view_of(&job->batch, &job->sides[side], index), h.sides[side],
                            side_rows(form, side), side_columns(form, side));
    } else if (form.task == PSEUDO_INVERT) {
        if (!info) pseudo_invert(h, form, m.by.down);
        copy_out_unless(info, view_of(&job->batch, &job->x, index), h.a, form.rows, form.n);
    } else if (is_solved) {
        store_chunk(job, index, h, &only, m.by.up, rank);
    } else if (form.task == LEAST_SQUARES) {
        store_solutions(job, index, h, spare, m.by.up, rank);
    }
}

void CPU_KERNEL(svd_lapack)(const void *work, i64 first, i64 count, void *scratch) {
    const svd_job *job = work;
    const lapack_memory memory = lapack_memory_of(job->form, PARTS);
    for (i64 index = first; index < first + count; index++) run_matrix(job, index, memory, scratch);
}
