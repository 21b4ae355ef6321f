/* GPU kernel: a team brings a matrix to tridiagonal form in its registers. It keeps both triangles, so that
   A v is the same product with each column as in QR. */
#include "eigh/entries.h"
#include "kernel/block_reduce.h"
#include "qr/team_reflectors.h"

enum { STEPS = ROWS - 1, HELD = CEIL_DIV(ROWS, COLUMN_LANES) };

/* Gives what undoes the scaling, or NaN. It ends the use of the staged matrix. */
INLINE real take_scaled(const eigh_job *job, view staged, column *a) {
    real largest = 0, probe = 0;
    UNROLLED_FOR (int j = 0; j < HELD; j++)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++) {
            a[j].at[i] = row_before(i, ROWS) && column_before(j, ROWS)
                             ? hermitian_entry(staged, held_row(i), held_column(j), lies_below(i, j, 0),
                                               !lies_below(i, j, -1))
                             : scalar_of(0);
            if (i * ROW_LANES + ROW_LANES <= j * COLUMN_LANES) continue; /* all seen in their mirrors */
            largest = larger(largest, largest_part(a[j].at[i]));
            probe = probed(probe, a[j].at[i]);
        }
    const bool non_finite = team_barrier_any(saw_non_finite(probe));
    const scaling by = scaling_for(TEAM_THREADS <= WARP ? lanes_largest(largest, TEAM_THREADS)
                                                        : block_largest(largest, (real *)shared_memory()));
    UNROLLED_FOR (int j = 0; j < HELD; j++)
        UNROLLED_FOR (int i = 0; i < SLOTS; i++) a[j].at[i] = as_meant(job, a[j].at[i], by.down);
    barrier();
    return non_finite ? real_nan() : by.up;
}

/* A -= v (p - Re(tau pᴴ v) v)ᴴ + p vᴴ beyond column k, where p = tau A v. */
INLINE void take_step(column *a, stage s, int k, reflector *own) {
    scalar *x_line = team_line(shared_memory(), 2, 0), *p_line = team_line(shared_memory(), 2, 1);
    column v;
    const reflector h = share_reflector(a, s, k, x_line, &v);
    keep_if_owner(own, h, k);
    scalar own_p[HELD], own_v[HELD];
    UNROLLED_FROM (j, s.slot, HELD) {
        const int col = held_column(j);
        const bool live = (j > s.slot || col > k) && column_before(j, ROWS);
        const scalar product = multiplied(h.tau, conjugated(inner_product(&v, &a[j], s.top)));
        own_p[j] = choose(j > s.slot || col > k, product, scalar_of(0));
        own_v[j] = live ? divided(*line_entry(x_line, col), h.by) : scalar_of(0);
        if (j <= s.slot + 1 && col == k + 1) own_v[j] = scalar_of(1);
        if (row_lane() == 0 && column_before(j, ROWS)) *line_entry(p_line, col) = own_p[j];
    }
    barrier();
    column p;
    UNROLLED_FROM (i, s.top, SLOTS) p.at[i] = row_before(i, ROWS) ? own_part(p_line)[i] : scalar_of(0);
    const real form = plus_real_inner(0, h.tau, inner_product(&v, &p, s.top));
    UNROLLED_FROM (j, s.slot, HELD) {
        subtract_multiple(&a[j], &v, conjugated(plus_scaled(own_p[j], own_v[j], -form)), s.top);
        subtract_multiple(&a[j], &p, conjugated(own_v[j]), s.top);
    }
}

INLINE void run(const eigh_job *job, i64 block) {
    const relay *part = &job->part;
    const group g = group_at(&job->batch, part->first + block * TEAMS, TEAMS);
    real *diagonals = (real *)part->diagonals + (block * TEAMS + team_index()) * 2 * ROWS;
    const tile input = team_tile(ROWS, ROWS, A_LAYOUT);
    column a[HELD];
    scalar tau[HELD];
    fetch_matrices(input, g, &job->a);
    const real up = take_scaled(job, own_matrix(input), a);
    if (team_thread() == 0) diagonals[2 * ROWS - 1] = up;

    reflector own = no_reflector();
    UNROLLED_FOR (int first = 0; first < STEPS; first += STAGE) {
        const stage s = stage_at(first, STEPS, 1);
        ROLLED_FOR (int k = s.first; k < s.end; k++) take_step(a, s, k, &own);
        if (!ends_slot(s, STEPS)) continue;
        if (VECTORS) finish_tail(&a[s.slot], s.slot, own, 1);
        tau[s.slot] = own.tau;
        if (row_lane() == 0 && column_before(s.slot, STEPS)) diagonals[ROWS + held_column(s.slot)] = own.beta;
    }
    UNROLLED_FOR (int j = 0; j < HELD; j++) {
        real entry = 0;
        UNROLLED_FOR (int i = 0; i < SLOTS; i++) entry = lies_below(i, j, 0) ? entry : real_part(a[j].at[i]);
        if (held_column(j) % ROW_LANES == row_lane() && column_before(j, ROWS))
            diagonals[held_column(j)] = entry;
    }
    if (!VECTORS) return;
    barrier();
    put_reflectors(shared_memory(), a, tau, STEPS, 1);
    barrier();
    move_lines(OUT_OF_TILE, part->reflectors + block * part->reflector_bytes, ROWS);
}

ENTRY(run, eigh_job)
