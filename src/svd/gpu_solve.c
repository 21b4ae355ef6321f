/* GPU kernel: a block makes a pseudo-inverse, or least-squares solutions, from a decomposition in scratch.
   The reflectors' room is free by now, and holds Uᴴ B a few columns at a time. */
#include "kernel/block_walk.h"
#include "kernel/team.h"
#include "svd/rank.h"
#include "svd/relay.h"

typedef struct {
    view u, w;
    const scalar *inverses; /* of the scaled values */
    real down;
    int equations, unknowns, n, rank;
} decomposition;

/* How many lanes share each of `sums` long sums, so that the block is full. */
INLINE int lanes_for(i64 sums) {
    int lanes = 1;
    while (lanes < WARP && 2 * lanes * sums <= THREADS) lanes *= 2;
    return lanes;
}

/* c = Uᴴ b, for the columns of U that count. */
INLINE void project(decomposition d, view b, view c, int columns) {
    const int lanes = lanes_for((i64)d.n * columns), lane = thread_index() % lanes;
    ROLLED_FOR (i64 first = 0; first < (i64)d.n * columns; first += THREADS / lanes) {
        const i64 e = first + thread_index() / lanes;
        const int k = (int)(columns == 1 ? e : e / columns), j = (int)(e - (i64)k * columns);
        scalar sum = scalar_of(0);
        FOR_BY_4 (int i = lane; k < d.n && i < d.equations; i += lanes)
            sum = plus_inner(sum, *at(d.u, i, k), *at(b, i, j));
        sum = lanes_scalar_sum(sum, lanes);
        if (k < d.n && lane == 0) *at(c, k, j) = scaled(sum, (real)(k < d.rank));
    }
    barrier();
}

/* |b - U c|². If U is square and all of it counts, that is only rounding. */
INLINE void store_residuals(const svd_job *job, i64 index, decomposition d, view b, view c, i64 left,
                            int columns) {
    const int lanes = lanes_for(columns), lane = thread_index() % lanes;
    ROLLED_FOR (int first = 0; first < columns; first += THREADS / lanes) {
        const int j = first + thread_index() / lanes;
        real squares = 0;
        ROLLED_FOR (int i = lane; j < columns && i < d.equations; i += lanes) {
            scalar rest = *at(b, i, j);
            FOR_BY_4 (int k = 0; k < d.n; k++) rest = minus_product(rest, *at(d.u, i, k), *at(c, k, j));
            squares = plus_square(squares, scaled(rest, (real)(d.rank != d.equations)));
        }
        squares = lanes_sum(squares, lanes);
        if (j < columns && lane == 0)
            *(real *)element_at(&job->batch, &job->residuals, index, 0, left + j) =
                d.rank < 0 ? real_nan() : squares;
    }
}

/* x = conj(W) S⁻¹ c */
INLINE void store_solutions(decomposition d, view c, view x, int columns) {
    ROLLED_FOR (walk e = start_walk(d.unknowns, columns); walking(e); e = advanced(e)) {
        scalar sum = scalar_of(0);
        FOR_BY_4 (int k = 0; k < d.n; k++)
            sum = plus_inner(sum, *at(d.w, e.row, k),
                             scaled(scaled(*at(c, k, e.column), d.down), real_part(d.inverses[k])));
        *at(x, e.row, e.column) = d.rank < 0 ? scalar_nan() : sum;
    }
    barrier();
}

/* conj(W S⁻¹ Uᵀ) */
INLINE void store_inverse(decomposition d, view x) {
    ROLLED_FOR (walk e = start_walk(d.unknowns, d.equations); walking(e); e = advanced(e)) {
        scalar sum = scalar_of(0);
        FOR_BY_4 (int k = 0; k < d.n; k++)
            sum = plus_product(sum, scaled(*at(d.w, e.row, k), real_part(d.inverses[k])),
                               *at(d.u, e.column, k));
        *at(x, e.row, e.column) = d.rank < 0 ? scalar_nan() : scaled(conjugated(sum), d.down);
    }
}

INLINE void run(const svd_job *job, i64 block) {
    const svd_form form = job->form;
    const int n = form.n, u = side_of_u(form), w = side_of_w(form);
    const i64 index = job->part.first + block;
    const reduced r = reduced_at(job, block, form.rows, n);
    const real *values = diagonals_at(job, block, n);
    decomposition d = {view_of(&job->batch, &job->sides[u], index),
                       view_of(&job->batch, &job->sides[w], index),
                       array_after(r, TAUS),
                       n ? scaling_for(values[2 * (i64)n - 1]).down : 1,
                       side_rows(form, u),
                       side_rows(form, w),
                       n,
                       has_failed(job, block, n) ? -1 : 0};
    FOR_BY_4 (int k = 0; k < n; k++) d.rank += counts_in_rank(values[k], values[0], job->rcond);
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        array_after(r, TAUS)[k] = from_real(inverse_if(k < d.rank, values[k]));
    barrier();
    const view x = view_of(&job->batch, &job->x, index);
    if (TASK == PSEUDO_INVERT) {
        store_inverse(d, form.wide ? x : transposed(x));
        return;
    }
    if (thread_index() == 0) store_info(&job->batch, &job->rank, index, d.rank);
    ROLLED_FOR (i64 left = 0; left < job->right_hand_sides; left += MAX(form.rows, 1)) {
        const int columns = (int)MIN(job->right_hand_sides - left, MAX(form.rows, 1));
        const view b = from(view_of(&job->batch, &job->b, index), 0, left),
                   c = make_view(r.a.data, columns, 1);
        project(d, b, c, columns);
        store_residuals(job, index, d, b, c, left, columns);
        store_solutions(d, c, from(x, 0, left), columns);
    }
}

ENTRY(run, svd_job)
