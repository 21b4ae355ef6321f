/* GPU kernel: a team factors a matrix in its registers, and holds only the slots that touch the lower
   triangle. Shared memory has that triangle packed, column after column: it brings A in, passes each panel
   between the threads, and serves the solves. */
#include "cholesky/lane_factor.h"
#include "cholesky/memory.h"
#include "kernel/team_grid.h"
#include "triangular/lane.h"
#include "triangular/team.h"

enum { HELD = CEIL_DIV(ROWS, COLUMN_LANES), ELEMENTS = ROWS * ROWS };

INLINE scalar *triangle_of(int team) {
    return (scalar *)shared_memory() + team * triangle_step(ROWS, compiled_grid());
}

INLINE view block_copy(scalar *triangle) { return make_view(triangle + ROWS * (ROWS + 1) / 2, 1, STAGE); }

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

INLINE int team_warp(void) { return TEAM_THREADS <= WARP ? 0 : same_in_warp(thread_index() / WARP); }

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

/* A panel is STAGE columns from k, whose diagonal block is in row slot `top`. Their owners put them in the
   triangle, and a copy of that block where it will not change. */
INLINE void share_panel(const column *c, scalar *triangle, int top, int k) {
    const int j = held_column(top * ROW_LANES / COLUMN_LANES), row = held_row(top);
    if (j < k || j >= k + STAGE) return;
    if (row >= j && row < k + STAGE) *at(block_copy(triangle), row - k, j - k) = c->at[top];
    UNROLLED_FROM (i, top, SLOTS)
        if ((i > top || row >= j) && row_before(i, ROWS)) packed_column(triangle, j)[held_row(i)] = c->at[i];
}

/* L[k:, panel] = A[k:, panel] L₁₁⁻ᴴ. Each thread that has a row factors the block for itself. */
INLINE void finish_panel(scalar *triangle, int top, int k) {
    if (k + team_thread() >= ROWS) return;
    scalar entries[STAGE * STAGE];
    divisor by[STAGE];
    const view block = make_view(entries, STAGE, 1);
    prefetcher unused = {0};
    UNROLLED_FOR (int j = 0; j < STAGE; j++)
        UNROLLED_FROM (i, j, STAGE) *at(block, i, j) = *at(block_copy(triangle), i, j);
    factor(block, by, STAGE, &unused);
    UNROLLED_FOR (int turn = 0; turn < CEIL_DIV(ROWS - top * ROW_LANES, TEAM_THREADS); turn++) {
        const int i = k + turn * TEAM_THREADS + team_thread();
        scalar x[STAGE];
        if (i >= ROWS) break;
        UNROLLED_FOR (int j = 0; j < STAGE; j++)
            x[j] = turn || k + j <= i ? conjugated(packed_column(triangle, k + j)[i]) : scalar_of(0);
        solve_lower(block, false, by, 1, make_view(x, 1, 0), STAGE, 1);
        UNROLLED_FOR (int j = 0; j < STAGE; j++)
            if (turn || k + j <= i)
                packed_column(triangle, k + j)[i] =
                    choose(!turn && k + j == i, *at(block, j, j), conjugated(x[j]));
    }
}

/* A -= l lᴴ. Finished rows and columns of the first slots turn to junk, which stays among them. */
INLINE void subtract_outer_product(column *a, const scalar *l, int top) {
    column own;
    UNROLLED_FROM (i, top, SLOTS) own.at[i] = row_before(i, ROWS) ? l[held_row(i)] : scalar_of(0);
    UNROLLED_FROM (j, top * ROW_LANES / COLUMN_LANES, HELD) {
        const scalar mirrored = column_before(j, ROWS) ? conjugated(l[held_column(j)]) : scalar_of(0);
        UNROLLED_FROM (i, MAX(top, first_slot(j)), SLOTS)
            a[j].at[i] = minus_product(a[j].at[i], own.at[i], mirrored);
    }
}

INLINE void factor_in_panels(column *a, scalar *triangle) {
    UNROLLED_FOR (int top = 0; top < SLOTS; top++)
        ROLLED_FOR (int k = top * ROW_LANES; k < MIN((top + 1) * ROW_LANES, ROWS); k += STAGE) {
            share_panel(&a[top * ROW_LANES / COLUMN_LANES], triangle, top, k);
            barrier();
            finish_panel(triangle, top, k);
            barrier();
            if (top == SLOTS - 1 && k + STAGE >= ROWS) break;
            ROLLED_FOR (int j = k; j < k + STAGE; j++)
                subtract_outer_product(a, packed_column(triangle, j), top);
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
    ROLLED_FOR (i64 first = team_warp() * CHUNK; first < count; first += TEAM_THREADS / LANES * CHUNK) {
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
    if (TASK != SUBSTITUTE) factor_in_panels(a, triangle);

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
