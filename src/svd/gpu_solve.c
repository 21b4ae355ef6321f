/* GPU kernel: a block makes a pseudo-inverse, or least-squares solutions, from a decomposition in scratch.
   The reflectors' room is free by now, and holds Uᴴ B a few columns at a time. With SPREAD, several
   blocks share the matrix, and each finds its rank and scalings for itself. */
#include "kernel/block_walk.h"
#include "kernel/team.h"
#include "svd/rank.h"
#include "svd/relay.h"
#include "svd/rescale.h"

typedef struct {
    view u, w;
    const scalar *inverses; /* of the scaled values */
    scaling by;
    int equations, unknowns, n, rank;
    int member, members; /* this block, among those that share the matrix */
} decomposition;

INLINE walk shared_walk(decomposition d, i64 rows, i64 columns) {
    return start_team_walk(rows, columns, d.member * THREADS + thread_index(), d.members * THREADS);
}

/* How many lanes share each of `sums` long sums, so that the block is full. */
INLINE int lanes_for(i64 sums) {
    int lanes = 1;
    while (lanes < WARP && 2 * lanes * sums <= THREADS) lanes *= 2;
    return lanes;
}

/* Some right-hand sides, which are read times `downs`. How their sums are shared out depends only on the
 * call. */
typedef struct {
    view b, c, rests, x;
    real *downs, *ups;
    int count, projecting_lanes, column_lanes;
} chunk;

INLINE scalar b_at(chunk s, int i, int j) { return scaled(*at(s.b, i, j), s.downs[j]); }

INLINE void choose_scalings(decomposition d, chunk s) {
    const int lanes = s.column_lanes, lane = thread_index() % lanes;
    ROLLED_FOR (int first = 0; first < s.count; first += THREADS / lanes) {
        const int j = first + thread_index() / lanes;
        real largest = 0;
        FOR_BY_4 (int i = lane; j < s.count && i < d.equations; i += lanes)
            largest = larger(largest, largest_part(*at(s.b, i, j)));
        const scaling by = scaling_for(lanes_largest(largest, lanes));
        if (j >= s.count || lane > 0) continue;
        s.downs[j] = by.down;
        s.ups[j] = by.up;
    }
    barrier();
}

/* c = Uᴴ b, for the columns of U that count. */
INLINE void project(decomposition d, chunk s) {
    const int lanes = s.projecting_lanes, lane = thread_index() % lanes;
    ROLLED_FOR (i64 first = d.member * (THREADS / lanes); first < (i64)d.n * s.count;
                first += d.members * (THREADS / lanes)) {
        const i64 e = first + thread_index() / lanes;
        const int k = (int)(s.count == 1 ? e : e / s.count), j = (int)(e - (i64)k * s.count);
        scalar sum = scalar_of(0);
        FOR_BY_4 (int i = lane; k < d.n && i < d.equations; i += lanes)
            sum = plus_inner(sum, *at(d.u, i, k), b_at(s, i, j));
        sum = lanes_scalar_sum(sum, lanes);
        if (k < d.n && lane == 0) *at(s.c, k, j) = scaled(sum, (real)(k < d.rank));
    }
    barrier();
}

/* b - U c */
INLINE scalar rest_at(decomposition d, chunk s, int i, int j) {
    scalar rest = b_at(s, i, j);
    FOR_BY_4 (int k = 0; k < d.n; k++) rest = minus_product(rest, *at(d.u, i, k), *at(s.c, k, j));
    return rest;
}

INLINE void store_rests(decomposition d, chunk s) {
    ROLLED_FOR (walk e = shared_walk(d, d.equations, s.count); walking(e); e = advanced(e))
        *at(s.rests, e.row, e.column) = rest_at(d, s, (int)e.row, (int)e.column);
}

INLINE void store_residuals(decomposition d, chunk s, char *residuals, i64 step) {
    const int lanes = s.column_lanes, lane = thread_index() % lanes;
    ROLLED_FOR (int first = 0; first < s.count; first += THREADS / lanes) {
        const int j = first + thread_index() / lanes;
        real squares = 0;
        ROLLED_FOR (int i = lane; j < s.count && i < d.equations; i += lanes)
            squares = plus_square(squares, SPREAD ? *at(s.rests, i, j) : rest_at(d, s, i, j));
        squares = lanes_sum(squares, lanes) * residual_weight(d.rank, d.equations);
        if (j < s.count && lane == 0)
            *(real *)(residuals + j * step) = d.rank < 0 ? real_nan() : unscaled_residual(squares, s.ups[j]);
    }
}

/* x = conj(W) S⁻¹ c */
INLINE void store_solutions(decomposition d, chunk s) {
    ROLLED_FOR (walk e = shared_walk(d, d.unknowns, s.count); walking(e); e = advanced(e)) {
        scalar sum = scalar_of(0);
        FOR_BY_4 (int k = 0; k < d.n; k++)
            sum =
                plus_inner(sum, *at(d.w, e.row, k), scaled(*at(s.c, k, e.column), real_part(d.inverses[k])));
        *at(s.x, e.row, e.column) =
            d.rank < 0 ? scalar_nan() : unscaled_solution(sum, d.by.up, s.ups[e.column]);
    }
    barrier();
}

/* conj(W S⁻¹ Uᵀ) */
INLINE void store_inverse(decomposition d, view x) {
    ROLLED_FOR (walk e = shared_walk(d, d.unknowns, d.equations); walking(e); e = advanced(e)) {
        scalar sum = scalar_of(0);
        FOR_BY_4 (int k = 0; k < d.n; k++)
            sum = plus_product(sum, scaled(*at(d.w, e.row, k), real_part(d.inverses[k])),
                               *at(d.u, e.column, k));
        *at(x, e.row, e.column) = d.rank < 0 ? scalar_nan() : scaled(conjugated(sum), d.by.down);
    }
}

/* Leaves the same as -W Uᴴ. Each factor takes half of the scaling, since the whole might leave its range. */
INLINE void prepare_factors(decomposition d) {
    const real half = power_of_two(exponent_of(d.by.down) / 2),
               rest = d.rank < 0 ? real_nan() : -d.by.down / half;
    ROLLED_FOR (walk e = shared_walk(d, d.n, d.unknowns); walking(e); e = advanced(e))
        *at(d.w, e.column, e.row) =
            scaled(scaled(conjugated(*at(d.w, e.column, e.row)), real_part(d.inverses[e.row])), rest);
    ROLLED_FOR (walk e = shared_walk(d, d.n, d.equations); walking(e); e = advanced(e))
        *at(d.u, e.column, e.row) = scaled(*at(d.u, e.column, e.row), half);
}

INLINE bool is_due(const svd_job *job, int phase) { return !SPREAD || job->part.phase == phase; }

INLINE void run(const svd_job *job, i64 block) {
    const int members = SPREAD ? job->part.blocks : 1;
    const i64 place = block / members;
    const svd_form form = job->form;
    const int n = form.n, u = side_of_u(form), w = side_of_w(form);
    const i64 index = job->part.first + place;
    const reduced r = reduced_at(job, place, form.rows, n);
    const real *values = diagonals_at(job, place, n);
    decomposition d = {view_of(&job->batch, &job->sides[u], index),
                       view_of(&job->batch, &job->sides[w], index),
                       array_after(r, TAUS),
                       scaling_for(n ? values[2 * (i64)n - 1] : 1),
                       side_rows(form, u),
                       side_rows(form, w),
                       n,
                       has_failed(job, place, n) ? -1 : 0,
                       (int)(block % members),
                       members};
    FOR_BY_4 (int k = 0; k < n; k++) d.rank += counts_in_rank(values[k], values[0], job->rcond);
    ROLLED_FOR (int k = thread_index(); k < n; k += THREADS)
        array_after(r, TAUS)[k] = from_real(inverse_if(k < d.rank, values[k]));
    barrier();
    const view x = view_of(&job->batch, &job->x, index);
    if (TASK == PSEUDO_INVERT) {
        if (PREPARES)
            prepare_factors(d);
        else
            store_inverse(d, form.wide ? x : transposed(x));
        return;
    }
    if (d.member == 0 && thread_index() == 0) store_info(&job->batch, &job->rank, index, d.rank);
    const int width = solving_width(form, THREADS, SPREAD);
    const i64 typical = MIN(job->all_right_hand_sides, width);
    const i64 start = SPREAD ? job->part.chunk_start : 0,
              end = SPREAD ? MIN(start + 1, job->right_hand_sides) : job->right_hand_sides;
    ROLLED_FOR (i64 left = start; left < end; left += width) {
        const int count = (int)MIN(job->right_hand_sides - left, width);
        const chunk s = {from(view_of(&job->batch, &job->b, index), 0, left),
                         make_view(r.a.data, count, 1),
                         make_view(r.a.data + (i64)n * count, count, 1),
                         from(x, 0, left),
                         (real *)shared_memory(),
                         (real *)shared_memory() + THREADS,
                         count,
                         lanes_for(SPREAD ? typical : n * typical),
                         lanes_for(typical)};
        choose_scalings(d, s);
        if (is_due(job, PROJECT)) project(d, s);
        if (SPREAD && is_due(job, MULTIPLY_OUT)) store_rests(d, s);
        if (is_due(job, SUM_RESIDUALS))
            store_residuals(d, s, element_at(&job->batch, &job->residuals, index, 0, left),
                            job->residuals.column_step);
        if (is_due(job, MULTIPLY_OUT)) store_solutions(d, s);
    }
}

ENTRY(run, svd_job)
