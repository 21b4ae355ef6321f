/* GPU kernel: Jacobi's method with a block for a matrix of any size, ON_CHIP or in scratch. A sweep is a
   round-robin tournament, so each round's rotations are apart and happen at once. An odd matrix gains a row
   and a column of zeros, which no rotation touches. */
#include "eigh/block_scaling.h"
#include "eigh/memory.h"
#include "eigh/phase.h"
#include "eigh/rank.h"
#include "eigh/rotation.h"

typedef struct {
    view a, z;
    angle *angles;
    scalar *sines;
    int n; /* even */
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
        const angle turn = h.angles[table] = diagonalising(p, q, square_of(b), wanted);
        h.sines[table] = scaled(b, turn.gain);
        *at(h.a, r.p, r.p) = from_real(p - turn.shift);
        *at(h.a, r.q, r.q) = from_real(q + turn.shift);
        if (wanted) *at(h.a, r.q, r.p) = *at(h.a, r.p, r.q) = scalar_of(0);
    }
}

/* Mirrored blocks take the same steps, which keeps A exactly Hermitian. */
INLINE void rotate_block(holding h, int round, int down, int across) {
    const pair rows = pair_of(h.n, round, down), columns = pair_of(h.n, round, across);
    scalar *places[4] = {at(h.a, rows.p, columns.p), at(h.a, rows.p, columns.q), at(h.a, rows.q, columns.p),
                         at(h.a, rows.q, columns.q)};
    const bool below = down > across;
    scalar x[4] = {*places[0], *places[below ? 1 : 2], *places[below ? 2 : 1], *places[3]};
    const int right = MIN(down, across), left = MAX(down, across);
    const scalar first = below ? h.sines[right] : conjugated(h.sines[right]);
    const scalar second = below ? conjugated(h.sines[left]) : h.sines[left];
    UNROLLED_FOR (int e = 0; e < 2; e++) rotate(&x[2 * e], &x[2 * e + 1], h.angles[right].cosine, first);
    UNROLLED_FOR (int e = 0; e < 2; e++) rotate(&x[e], &x[e + 2], h.angles[left].cosine, second);
    *places[0] = x[0];
    *places[1] = below ? x[1] : x[2];
    *places[2] = below ? x[2] : x[1];
    *places[3] = x[3];
}

INLINE void play_round(holding h, int round, real negligible) {
    choose_rotations(h, round, negligible);
    barrier();
    ROLLED_FOR (walk w = start_walk(h.n / 2, h.n / 2); walking(w); w = advanced(w)) {
        const int down = (int)w.row, across = (int)w.column;
        const pair columns = pair_of(h.n, round, across);
        if (down != across) rotate_block(h, round, down, across);
        if (VECTORS)
            UNROLLED_FOR (int i = 0; i < 2; i++)
                rotate(at(h.z, 2 * w.row + i, columns.p), at(h.z, 2 * w.row + i, columns.q),
                       h.angles[across].cosine, h.sines[across]);
    }
    barrier();
}

INLINE bool converges(const eigh_job *job, holding h, real negligible) {
    ROLLED_FOR (int sweep = 0;; sweep++) {
        bool large = false;
        ROLLED_FOR (walk w = start_walk(h.n, h.n); walking(w); w = advanced(w))
            large |= w.row != w.column && square_of(*at(h.a, w.row, w.column)) > negligible;
        if (!barrier_any(large)) return true;
        if (sweep == job->most_sweeps) return false;
        ROLLED_FOR (int round = 0; round < h.n - 1; round++) play_round(h, round, negligible);
    }
}

INLINE void store_pairs(const eigh_job *job, i64 index, holding h, real up, bool failed) {
    const int n = job->form.n;
    real *values = (real *)h.angles;
    ROLLED_FOR (int j = thread_index(); j < n; j += THREADS) values[j] = real_part(*at(h.a, j, j));
    barrier();
    ROLLED_FOR (int j = thread_index(); j < n; j += THREADS) {
        const int place = rank_of(values, n, j);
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
    const int n = job->form.n, even = ROUND_UP(n, 2);
    const i64 step = jacobi_step(n);
    scalar *elements =
        (scalar *)(ON_CHIP ? shared_memory() + WARP_ROOM_BYTES : scratch_of(job->workers, worker));
    scalar *sines = elements + (1 + VECTORS) * step * even;
    const holding h = {make_view(elements, step, 1), make_view(elements + step * even, step, 1),
                       (angle *)(sines + even / 2), sines, even};
    ROLLED_FOR (i64 index = worker; index < job->batch.count; index += job->workers.count) {
        ROLLED_FOR (walk w = start_walk(even, even); walking(w); w = advanced(w)) {
            if (MAX(w.row, w.column) == n) *at(h.a, w.row, w.column) = scalar_of(0);
            if (VECTORS) *at(h.z, w.row, w.column) = scalar_of(w.row == w.column);
        }
        const measures m = take_scaled(job, index, h.a, n);
        const int info = saw_non_finite(m.up * 0)                               ? NOT_FINITE
                         : converges(job, h, negligible_square(job, m.largest)) ? 0
                                                                                : NO_CONVERGENCE;
        if (thread_index() == 0) store_info(&job->batch, &job->info, index, info);
        store_pairs(job, index, h, m.up, info);
    }
}

ENTRY(run, eigh_job)
