/* GPU kernel: a team brings a matrix to bidiagonal form on chip. Each
   thread has a row to itself, and COLUMN_LANES threads share a column, so that a step needs one barrier.
   With TRIANGLE the matrix is the R of one that has been scaled. */
#include "kernel/block_reduce.h"
#include "kernel/block_walk.h"
#include "kernel/regime.h"
#include "qr/reflector_from_sums.h"
#include "svd/relay.h"

enum { TEAMS = THREADS / TEAM_THREADS };

INLINE int team_thread(void) { return thread_index() % TEAM_THREADS; }
INLINE walk team_walk(i64 rows, i64 columns) {
    return start_team_walk(rows, columns, team_thread(), TEAM_THREADS);
}

INLINE void fetch_matrix(view to, view source, int rows, int columns) {
    ROLLED_FOR (walk w = team_walk(rows, columns); walking(w); w = advanced(w))
        fetch_unit((char *)at(to, w.row, w.column), (char *)at(source, w.row, w.column), ELEMENT_BYTES);
    await_fetches();
}

/* Brings the largest part of an entry near 1, and gives what undoes that, or NaN. */
INLINE real take_scaled(const svd_job *job, i64 index, reduced r) {
    const view source = view_of(&job->batch, &job->a, index);
    if (A_LAYOUT & COLUMN_MAJOR)
        fetch_matrix(transposed(r.a), transposed(source), r.n, r.rows);
    else
        fetch_matrix(r.a, source, r.rows, r.n);
    if (TRIANGLE) {
        ROLLED_FOR (walk w = team_walk(r.n, r.rows); walking(w); w = advanced(w))
            if (w.column > w.row) *at(r.a, w.column, w.row) = scalar_of(0);
        barrier();
        return 1;
    }
    real largest = 0, probe = 0;
    ROLLED_FOR (walk w = team_walk(r.n, r.rows); walking(w); w = advanced(w)) {
        largest = larger(largest, largest_part(*at(r.a, w.column, w.row)));
        probe = probed(probe, *at(r.a, w.column, w.row));
    }
    const bool non_finite = TEAM_THREADS <= WARP ? any_lane(saw_non_finite(probe), TEAM_THREADS)
                                                 : barrier_any(saw_non_finite(probe));
    const scaling by = scaling_for(TEAM_THREADS <= WARP ? lanes_largest(largest, TEAM_THREADS)
                                                        : block_largest(largest, (real *)shared_memory()));
    ROLLED_FOR (walk w = team_walk(r.n, r.rows); walking(w); w = advanced(w))
        *at(r.a, w.column, w.row) = scaled(*at(r.a, w.column, w.row), by.down);
    barrier();
    return non_finite ? real_nan() : by.up;
}

/* Every group of `lanes` threads makes the first column's reflector. One that is negligible is dropped. */
INLINE reflector first_reflector(view a, int rows, int lanes) {
    real squares = 0;
    FOR_BY_4 (int i = 1 + team_thread() % lanes; i < rows; i += lanes)
        squares = plus_square(squares, *at(a, i, 0));
    squares = lanes_sum(squares, lanes);
    const bool negligible = plus_square(squares, *a.data) < LEAST_SQUARE;
    const scaling none = {1, 1};
    return reflector_from(choose(negligible, scalar_of(0), *a.data), negligible ? 0 : squares, none);
}

/* c -= v conj(tau) vᴴ c, where v is (1, x factor). */
INLINE void reflect_column(view x, view c, int rows, reflector h, int lanes) {
    const int lane = team_thread() % lanes;
    scalar sum = scalar_of(0);
    FOR_BY_4 (int i = 1 + lane; i < rows; i += lanes) sum = plus_inner(sum, *at(x, i, 0), *at(c, i, 0));
    const scalar head = lane == 0 && rows ? *c.data : scalar_of(0);
    const scalar weight =
        multiplied(conjugated(h.tau), lanes_scalar_sum(plus_inner(head, h.by.factor, sum), lanes));
    const scalar tail_weight = multiplied(h.by.factor, weight);
    if (lane == 0 && rows) *c.data = added(head, negated(weight));
    enum { AT_ONCE = 4 }; /* loads come before stores, which they could not pass */
    int i = 1 + lane;
    ROLLED_FOR (; i + (AT_ONCE - 1) * lanes < rows; i += AT_ONCE * lanes) {
        scalar entry[AT_ONCE];
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++)
            entry[e] = minus_product(*at(c, i + e * lanes, 0), *at(x, i + e * lanes, 0), tail_weight);
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++) *at(c, i + e * lanes, 0) = entry[e];
    }
    ROLLED_FOR (; i < rows; i += lanes) *at(c, i, 0) = minus_product(*at(c, i, 0), *at(x, i, 0), tail_weight);
}

/* Step k on a column, or on a row, which is a column of Aᵀ. It leaves that column as it was. */
INLINE void take_step(reduced r, int side, int k, real *diagonals) {
    const int lanes = side == LONG_SIDE ? COLUMN_LANES : 1, groups = TEAM_THREADS / lanes;
    const int rows = (side == LONG_SIDE ? r.rows : r.n - 1) - k,
              later = (side == LONG_SIDE ? r.n : r.rows) - 1 - k;
    const int own = team_thread() / lanes, first_in_warp = team_thread() / WARP * WARP / lanes;
    const view a = from(reflectors_of(r, side), k + side, k);
    if (first_in_warp < MAX(later, 1)) {
        const reflector h = first_reflector(a, rows, lanes);
        if (team_thread() == 0) {
            if (diagonals) diagonals[(i64)side * r.n + k] = h.beta;
            array_after(r, TAUS + side)[k] = h.tau;
            array_after(r, FACTORS + side)[k] = h.by.factor;
        }
        ROLLED_FOR (int j = own; j - own + first_in_warp < later; j += groups)
            reflect_column(a, from(a, 0, 1 + MIN(j, later - 1)), j < later ? rows : 0, h, lanes);
    }
    barrier();
}

INLINE void store_reflectors(reduced to, reduced r) {
    ROLLED_FOR (walk w = team_walk(r.n, r.rows); walking(w); w = advanced(w)) {
        const i64 i = w.column, j = w.row;
        const scalar factor =
            i >= j ? array_after(r, FACTORS + LONG_SIDE)[j] : array_after(r, FACTORS + SHORT_SIDE)[i];
        *at(to.a, i, j) = multiplied(*at(r.a, i, j), factor);
    }
    ROLLED_FOR (int e = team_thread(); e < 2 * r.n - 1; e += TEAM_THREADS)
        array_after(to, TAUS)[e] = array_after(r, TAUS)[e];
}

INLINE void run(const svd_job *job, i64 block) {
    const int rows = ROWS, n = ORDER;
    const int team = thread_index() / TEAM_THREADS;
    const bool present = block * TEAMS + team < job->part.count;
    const i64 place = block * TEAMS + (present ? team : 0), index = job->part.first + place;
    if (n == 0) { /* and no other kernel does so */
        if (thread_index() == 0) store_info(&job->batch, &job->info, index, 0);
        return;
    }
    const reduced stored = reduced_at(job, place, rows, n);
    scalar *own = (scalar *)(shared_memory() + WARP_ROOM_BYTES) +
                  team * team_elements(ROWS, ORDER, COLUMN_LANES, TEAM_THREADS);
    const reduced r = {make_view(own, 1, odd_multiple(ROWS, COLUMN_LANES)), rows, n};
    real *diagonals = present ? diagonals_at(job, place, n) : 0;
    const real up = take_scaled(job, index, r);
    if (!TRIANGLE && present && team_thread() == 0) diagonals[2 * (i64)n - 1] = up;
    ROLLED_FOR (int k = 0; k < n; k++) {
        take_step(r, LONG_SIDE, k, diagonals);
        if (k < n - 1) take_step(r, SHORT_SIDE, k, diagonals);
    }
    if (VECTORS && present) store_reflectors(stored, r);
}

ENTRY(run, svd_job)
