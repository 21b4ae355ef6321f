/* GPU kernel: Jacobi's method with a block for a matrix on chip if ROWS is set, and else in scratch. A sweep
   is a round-robin tournament, so each round's rotations are apart and happen at once. An odd matrix gains a
   row and a column of zeros, which no rotation touches. */
#include "eigh/block_scaling.h"
#include "eigh/memory.h"
#include "eigh/phase.h"
#include "eigh/rank.h"
#include "eigh/rotation.h"

typedef struct {
    view a, z;
    scalar *sines;
    real *cosines; /* with room for n */
    int n;         /* even */
} holding;

typedef struct {
    int p, q;
} pair;

INLINE pair pair_of(int n, int round, int table) {
    const int ahead = table - (n - 1 - round), behind = round - table;
    const pair rows = {ahead < 0 ? round + table : ahead, table == 0   ? n - 1
                                                          : behind < 0 ? behind + n - 1
                                                                       : behind};
    return rows;
}

/* Also does each pair's own 2×2 block. */
INLINE void choose_rotations(holding h, int round, real negligible) {
    ROLLED_FOR (int table = thread_index(); table < h.n / 2; table += THREADS) {
        const pair r = pair_of(h.n, round, table);
        const scalar b = *at(h.a, r.q, r.p);
        const real p = real_part(*at(h.a, r.p, r.p)), q = real_part(*at(h.a, r.q, r.q));
        const bool wanted = square_of(b) > negligible * WORTH_ROTATING;
        const angle turn = diagonalising(p, q, square_of(b), wanted);
        h.cosines[table] = turn.cosine;
        h.sines[table] = scaled(b, turn.gain);
        *at(h.a, r.p, r.p) = from_real(p - turn.shift);
        *at(h.a, r.q, r.q) = from_real(q + turn.shift);
        if (wanted) *at(h.a, r.q, r.p) = *at(h.a, r.p, r.q) = scalar_of(0);
    }
}

/* A block above the diagonal is taken as its transpose, and so goes through the same steps as its mirror.
   That keeps A exactly Hermitian. */
INLINE void rotate_block(holding h, pair rows, pair columns, int down, int across) {
    const bool below = down > across;
    scalar *upper = at(h.a, rows.p, columns.q), *lower = at(h.a, rows.q, columns.p);
    scalar *places[4] = {at(h.a, rows.p, columns.p), below ? upper : lower, below ? lower : upper,
                         at(h.a, rows.q, columns.q)};
    scalar x[4] = {*places[0], *places[1], *places[2], *places[3]};
    const int right = MIN(down, across), left = MAX(down, across);
    const scalar first = below ? h.sines[right] : conjugated(h.sines[right]);
    const scalar second = below ? conjugated(h.sines[left]) : h.sines[left];
    UNROLLED_FOR (int e = 0; e < 4; e += 2) rotate(&x[e], &x[e + 1], h.cosines[right], first);
    UNROLLED_FOR (int e = 0; e < 2; e++) rotate(&x[e], &x[e + 2], h.cosines[left], second);
    UNROLLED_FOR (int e = 0; e < 4; e++) *places[e] = x[e];
}

/* A thread stays with one pair of columns while the block has enough threads for that. */
INLINE void play_round(holding h, int round, real negligible) {
    const int tables = h.n / 2, width = MIN(MAX(tables, 1), THREADS), height = THREADS / width;
    choose_rotations(h, round, negligible);
    barrier();
    const int top = thread_index() < width * height ? thread_index() / width : tables;
    ROLLED_FOR (int across = thread_index() % width; across < tables; across += width) {
        const pair columns = pair_of(h.n, round, across);
        const real cosine = h.cosines[across];
        const scalar sine = h.sines[across];
        ROLLED_FOR (int down = top; down < tables; down += height) {
            const pair rows = pair_of(h.n, round, down);
            if (down != across) rotate_block(h, rows, columns, down, across);
            if (!VECTORS) continue;
            scalar z[4];
            UNROLLED_FOR (int e = 0; e < 4; e++)
                z[e] = *at(h.z, down + e / 2 * tables, e % 2 ? columns.q : columns.p);
            UNROLLED_FOR (int e = 0; e < 4; e += 2) rotate(&z[e], &z[e + 1], cosine, sine);
            UNROLLED_FOR (int e = 0; e < 4; e++)
                *at(h.z, down + e / 2 * tables, e % 2 ? columns.q : columns.p) = z[e];
        }
    }
    barrier();
}

INLINE bool converges(const eigh_job *job, holding h, real largest) {
    ROLLED_FOR (int sweep = 0;; sweep++) {
        real diagonal = 0;
        ROLLED_FOR (int i = thread_index(); i < h.n; i += THREADS)
            diagonal = larger(diagonal, absolute(real_part(*at(h.a, i, i))));
        const real negligible =
            negligible_square(job, largest, block_largest(diagonal, (real *)shared_memory()));
        bool large = false;
        ROLLED_FOR (walk w = start_walk(h.n, h.n); walking(w); w = advanced(w))
            large |= w.row != w.column && square_of(*at(h.a, w.row, w.column)) > negligible;
        if (!barrier_any(large)) return true;
        if (sweep == job->most_sweeps) return false;
        ROLLED_FOR (int round = 0; round < h.n - 1; round++) play_round(h, round, negligible);
    }
}

INLINE void store_pairs(const eigh_job *job, i64 index, holding h, real up, bool failed) {
    const int n = ROWS ? ROWS : job->form.n;
    real *values = h.cosines;
    ROLLED_FOR (int j = thread_index(); j < n; j += THREADS) values[j] = real_part(*at(h.a, j, j));
    barrier();
    ROLLED_FOR (int j = thread_index(); j < n; j += THREADS) {
        const int place = rank_of(values, n, j, false);
        *(real *)element_at(&job->batch, &job->values, index, place, 0) =
            failed ? real_nan() : (values[j] + 0) * up;
        if (!VECTORS) continue;
        fix_phase(from(h.z, 0, j), n);
        const view result = view_of(&job->batch, &job->vectors, index);
        ROLLED_FOR (int i = 0; i < n; i++)
            *at(result, i, place) = choose(failed, scalar_nan(), *at(h.z, i, j));
    }
    barrier();
}

INLINE void run(const eigh_job *job, i64 worker) {
    const int n = ROWS ? ROWS : job->form.n, even = ROUND_UP(n, 2);
    const i64 step = jacobi_step(n);
    scalar *elements =
        (scalar *)(ROWS ? shared_memory() + WARP_ROOM_BYTES : scratch_of(job->workers, worker));
    scalar *sines = elements + (1 + VECTORS) * step * even;
    const holding h = {make_view(elements, step, 1), make_view(elements + step * even, step, 1), sines,
                       (real *)(sines + even / 2), even};
    ROLLED_FOR (i64 index = worker; index < job->batch.count; index += job->workers.count) {
        ROLLED_FOR (walk w = start_walk(even, even); walking(w); w = advanced(w)) {
            if (MAX(w.row, w.column) == n) *at(h.a, w.row, w.column) = scalar_of(0);
            if (VECTORS) *at(h.z, w.row, w.column) = one_if(w.row == w.column);
        }
        const measures m = take_scaled(job, index, h.a, n);
        const int info = saw_non_finite(m.up * 0)       ? NOT_FINITE
                         : converges(job, h, m.largest) ? 0
                                                        : NO_CONVERGENCE;
        if (thread_index() == 0) store_info(&job->batch, &job->info, index, info);
        store_pairs(job, index, h, m.up, info);
    }
}

ENTRY(run, eigh_job)
