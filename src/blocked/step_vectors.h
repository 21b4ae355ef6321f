/* The vectors of a reduction's step, and their short products with the panel's factors. ROWS is their room on
   chip, or 0. DOT_LANES neighbouring lanes share a short product. */
#pragma once
#include "blocked/reduction.h"
#include "kernel/team.h"
#include "kernel/view.h"

enum { IN_A_UNIT = 16 / ELEMENT_BYTES, IN_A_SECTOR = 2 * IN_A_UNIT };

typedef struct __attribute__((aligned(16))) {
    scalar entries[IN_A_UNIT];
} unit;

INLINE unit unit_at(const scalar *from) {
    unit u;
    copy_unit((char *)&u, (const char *)from, sizeof u);
    return u;
}

INLINE void put_unit(scalar *to, unit u) { copy_unit((char *)to, (const char *)&u, sizeof u); }

INLINE view matrix_of(const reducing_job *job, i64 place) {
    const view given = view_of(&job->part.batch, &job->a, job->part.first + place);
    return make_view(given.data, 1, given.column_step);
}

/* `member` counts the blocks that share the matrix. */
INLINE scalar *step_vector(view a, int n, int member, int which) {
    return ROWS ? (scalar *)(shared_memory() + WARP_ROOM_BYTES + 16 * THREADS) + which * ROWS
                : at(a, 0, (i64)n + TAU_COLUMN + 1 + member * VECTOR_COLUMNS + which);
}

INLINE unit *unit_of_each_thread(void) { return (unit *)(shared_memory() + WARP_ROOM_BYTES); }

typedef struct {
    int first, end;
} range;

INLINE range range_of(int first, int end) {
    const range r = {first, MAX(first, end)};
    return r;
}

INLINE int length_of(range r) { return r.end - r.first; }
INLINE bool is_within(range r, int i) { return (unsigned)(i - r.first) < (unsigned)length_of(r); }

/* Where a loop from `first` by `stride` last is before `end`, or `first` if it is empty. */
INLINE int last_turn(int first, int end, int stride) {
    return first + MAX(end - 1 - first, 0) / stride * stride;
}

/* The first row of this thread's first unit of `r`. */
INLINE int first_unit(range r) { return (r.first / IN_A_UNIT + thread_index()) * IN_A_UNIT; }

/* Copies the whole units that `r` touches. */
INLINE void copy_units(scalar *to, const scalar *from, range r) {
    ROLLED_FOR (int i = first_unit(r); r.first < r.end && i < r.end; i += THREADS * IN_A_UNIT)
        put_unit(to + i, unit_at(from + i));
}

/* One of `members` runs of whole sectors. The last ones may be empty. */
INLINE range share_of(range whole, int member, int members) {
    const int start = whole.first / IN_A_SECTOR * IN_A_SECTOR;
    const int each = CEIL_DIV(whole.end - start, members * IN_A_SECTOR) * IN_A_SECTOR;
    return range_of(MIN(MAX(start + member * each, whole.first), whole.end),
                    MIN(start + (member + 1) * each, whole.end));
}

/* A loop over a range's short products goes from first_dot by DOTS_AT_ONCE while has_dots, which holds for
   whole warps. Only a lane that keeps_dot has a result to store. */
enum { DOTS_AT_ONCE = THREADS / DOT_LANES };

INLINE int first_dot(range r) { return r.first + thread_index() / DOT_LANES; }
INLINE bool has_dots(range r, int i) { return i - thread_index() % WARP / DOT_LANES < r.end; }
INLINE bool keeps_dot(range r, int i) { return i < r.end && thread_index() % DOT_LANES == 0; }
INLINE int dot_within(range r, int i) { return MIN(i, r.end - 1); }

/* sum - Σ x[t] y[t] for t < count, or with conj(y). The first lane's sum counts. Loads go in batches, with no
   branch between them to wait at. */
INLINE scalar minus_dot(scalar sum, view x, view y, int count, bool conjugate) {
    enum { BATCH = MIN(4 * IN_A_UNIT, 8) };
    const int lane = thread_index() % DOT_LANES;
    if (lane) sum = scalar_of(0);
    ROLLED_FOR (int first = lane; first < count; first += BATCH * DOT_LANES) {
        scalar xs[BATCH], ys[BATCH];
        UNROLLED_FOR (int e = 0; e < BATCH; e++) {
            xs[e] = *at(x, 0, MIN(first + e * DOT_LANES, count - 1));
            ys[e] = *at(y, 0, MIN(first + e * DOT_LANES, count - 1));
        }
        UNROLLED_FOR (int e = 0; e < BATCH; e++)
            sum = minus_product(sum, choose(first + e * DOT_LANES < count, xs[e], scalar_of(0)),
                                conjugated_if(conjugate, ys[e]));
    }
    return lanes_scalar_sum(sum, DOT_LANES);
}
