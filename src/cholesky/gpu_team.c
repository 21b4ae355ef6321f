/* GPU kernel: a team factors a matrix in its registers, and holds only the slots that touch the lower
   triangle. Shared memory has that triangle packed, column after column: it brings A in, passes each finished
   column of L to the other threads, and serves the solves. */
#include "cholesky/memory.h"
#include "cholesky/pivot.h"
#include "kernel/team_grid.h"
#include "triangular/team.h"

enum { HELD = CEIL_DIV(ROWS, COLUMN_LANES), ELEMENTS = ROWS * ROWS };

INLINE scalar *triangle_of(int team) {
    return (scalar *)shared_memory() + team * triangle_step(ROWS, ROW_LANES);
}

/* Row i of the column is at [i]. What comes before the diagonal belongs to earlier columns. */
INLINE scalar *packed_column(scalar *triangle, unsigned j) { return triangle + j * (2 * ROWS - 1 - j) / 2; }

INLINE scalar triangle_entry(view t, bool upper, int row, int column) {
    return upper ? conjugated(packed_column(t.data, row)[column]) : packed_column(t.data, column)[row];
}

/* A thread takes the same element of each of the block's matrices. A factor's zeros are its first entry times
   0, and so are NaN if it is. */
INLINE void move_triangles(direction way, group g, const operand *array, int layout) {
    FOR_BY_4 (unsigned e = thread_index(); e < ELEMENTS; e += THREADS) {
        const int line = (int)(e / ROWS), place = (int)(e % ROWS);
        const int i = layout & COLUMN_MAJOR ? place : line, j = layout & COLUMN_MAJOR ? line : place;
        if (way == INTO_TILE && i < j) continue;
        UNROLLED_FOR (int team = 0; team < TEAMS; team++) {
            if (team >= g.count) break;
            scalar *near = i < j ? triangle_of(team) : packed_column(triangle_of(team), j) + i;
            scalar *far = layout & PACKED ? (scalar *)array->data + g.first * ELEMENTS + e + team * ELEMENTS
                                          : (scalar *)element_at(g.batch, array, g.first + team, i, j);
            if (way == INTO_TILE) {
                fetch_unit((char *)near, (char *)far, ELEMENT_BYTES);
            } else {
                const scalar entry = *near;
                *far = choose(i < j, make_scalar(real_part(entry) * 0, real_part(entry) * 0), entry);
            }
        }
    }
}

INLINE int first_slot(int j) { return j * COLUMN_LANES / ROW_LANES; }

/* Gives a probe. */
INLINE real take_triangle(column *a, scalar *triangle) {
    real probe = 0;
    UNROLLED_FOR (int j = 0; j < HELD; j++)
        UNROLLED_FROM (i, first_slot(j), SLOTS) {
            const bool present = lies_below(i, j, -1) && row_before(i, ROWS);
            const scalar entry =
                present ? packed_column(triangle, held_column(j))[held_row(i)] : scalar_of(0);
            a[j].at[i] = lies_below(i, j, 0) ? entry : diagonal_as_read(TASK, entry);
            probe = probed(probe, a[j].at[i]);
        }
    return probe;
}

/* l = a[k:, k] / √a[k, k];  a[k+1:, k+1:] -= l lᴴ. Row k is in slot `top`. Finished rows and columns of the
   first slots turn to junk, which stays among them. */
INLINE void take_step(column *a, scalar *triangle, int top, int k) {
    const int slot = top * ROW_LANES / COLUMN_LANES;
    scalar *l = packed_column(triangle, k);
    const scalar pivot = shuffle(from_real(real_part(a[slot].at[top])), k, ROW_LANES);
    if (column_lane() == k - slot * COLUMN_LANES) {
        const pivot_root r = root_of(real_part(pivot));
        UNROLLED_FROM (i, top, SLOTS) {
            const scalar entry = scaled(a[slot].at[i], r.inverse);
            if ((i > top || held_row(i) >= k) && row_before(i, ROWS))
                l[held_row(i)] = choose(i == top && held_row(i) == k, from_real(r.root), entry);
        }
    }
    barrier();
    column own;
    UNROLLED_FROM (i, top, SLOTS) own.at[i] = row_before(i, ROWS) ? l[held_row(i)] : scalar_of(0);
    UNROLLED_FROM (j, slot, HELD) {
        const scalar mirrored = column_before(j, ROWS) ? conjugated(l[held_column(j)]) : scalar_of(0);
        UNROLLED_FROM (i, MAX(top, first_slot(j)), SLOTS)
            a[j].at[i] = minus_product(a[j].at[i], own.at[i], mirrored);
    }
}

INLINE int first_bad_pivot(scalar *triangle) {
    bool bad = false;
    if (TASK == SUBSTITUTE) {
        ROLLED_FOR (int k = team_thread(); k < ROWS; k += TEAM_THREADS)
            bad |= is_bad_pivot(TASK, packed_column(triangle, k)[k]);
        bad = team_barrier_any(bad);
    } else {
        bad = is_bad_pivot(TASK, packed_column(triangle, ROWS - 1)[ROWS - 1]);
    }
    ROLLED_FOR (int k = 0; bad && k < ROWS; k++)
        if (is_bad_pivot(TASK, packed_column(triangle, k)[k])) return k + 1;
    return 0;
}

/* LANES lanes share the rows, and a team's warps take CHUNK columns in turn. */
INLINE void solve_all(const cholesky_job *job, i64 index, scalar *triangle, bool present, bool failed) {
    const view b = view_of(&job->batch, &job->b, index), result = view_of(&job->batch, &job->result, index);
    const view t = make_view(triangle, 0, 0);
    const i64 count = job->right_hand_sides;
    const int warp = TEAM_THREADS == LANES ? 0 : same_in_warp(team_thread() / LANES);
    ROLLED_FOR (i64 first = warp * CHUNK; first < count; first += TEAM_THREADS / LANES * CHUNK) {
        scalar x[CHUNK][OWN_ROWS];
        UNROLLED_FOR (int i = 0; i < OWN_ROWS; i++)
            UNROLLED_FOR (int c = 0; c < CHUNK; c++)
                x[c][i] = present && first + c < count
                              ? conjugated_if(job->conjugate, *at(b, solved_row(i), first + c))
                              : scalar_of(0);
        solve_triangle(t, false, false, x);
        solve_triangle(t, true, false, x);
        UNROLLED_FOR (int i = 0; i < OWN_ROWS; i++)
            UNROLLED_FOR (int c = 0; c < CHUNK; c++)
                if (present && first + c < count && i * LANES + thread_index() % LANES < ROWS)
                    *at(result, solved_row(i), first + c) =
                        choose(failed, scalar_nan(), conjugated_if(job->conjugate, x[c][i]));
    }
}

INLINE void run(const cholesky_job *job, i64 block) {
    const group g = group_at(&job->batch, block * TEAMS, TEAMS);
    const bool present = team_index() < g.count;
    const i64 index = g.first + (present ? team_index() : 0);
    scalar *triangle = triangle_of(team_index());
    column a[HELD];
    move_triangles(INTO_TILE, g, &job->a, A_LAYOUT);
    await_fetches();
    const bool non_finite = team_barrier_any(saw_non_finite(take_triangle(a, triangle)));
    if (TASK != SUBSTITUTE)
        UNROLLED_FOR (int top = 0; top < SLOTS; top++)
            ROLLED_FOR (int k = top * ROW_LANES; k < MIN((top + 1) * ROW_LANES, ROWS); k++)
                take_step(a, triangle, top, k);

    const int bad_pivot = first_bad_pivot(triangle), info = non_finite ? NOT_FINITE : bad_pivot;
    if (present && team_thread() == 0) store_info(&job->batch, &job->info, index, info);
    if (TASK != FACTOR) {
        solve_all(job, index, triangle, present, info);
        return;
    }
    barrier();
    if (info)
        ROLLED_FOR (int e = team_thread(); e < ROWS * (ROWS + 1) / 2; e += TEAM_THREADS)
            triangle[e] = scalar_nan();
    barrier();
    move_triangles(OUT_OF_TILE, g, &job->result, RESULT_LAYOUT);
}

ENTRY(run, cholesky_job)
