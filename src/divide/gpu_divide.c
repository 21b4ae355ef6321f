/* GPU kernel: divide and conquer, with a thread for each column. If ROWS is set, a block has as many matrices
   as fit its threads, on chip. Otherwise it has one of any size, in scratch, and its threads take turns at
   the columns, unless those are SPREAD over several blocks. SETS is how many of the right and left vectors
   are wanted. */
#include "divide/job.h"
#include "divide/leaf.h"
#include "divide/merge.h"
#include "eigh/rank.h"
#include "kernel/simt.h"
#include "kernel/view.h"

enum { WIDTH = ROWS ? ROWS : THREADS, TEAMS = THREADS / WIDTH, MOST_CHUNK = ROWS && ROWS <= 64 ? 16 : 32 };

#if ROWS && ROWS <= (SINGULAR ? 16 : 32) /* where constant sizes save more than the code costs */
#define FOR_EACH_LEVEL UNROLLED_FOR
#else
#define FOR_EACH_LEVEL ROLLED_FOR
#endif

typedef struct {
    const divide_job *job;
    i64 index;
    int n, first; /* this thread's first column, or n if it has none */
    real *arrays;
    real *vectors, *next_vectors; /* each column has the rows of its own part */
} team;

enum {
    VALUES,
    FIRSTS,
    LASTS,
    EDGES,
    Z,
    OWN,
    TERMS,
    ROOTS = TERMS + 2,
    COUPLINGS = ROOTS + 2,
    STATUS,
    DIAGONAL
};

INLINE real *array_of(team t, int name) { return t.arrays + name * merge_array(t.n); }
INLINE real *column_of(team t, real *vectors, int set, int j) {
    return vectors + ((i64)set * t.n + j) * (merge_column_bytes(t.n, NUMBER_BYTES) / NUMBER_BYTES);
}
INLINE int *info_of(team t) { return (int *)array_of(t, STATUS); }
INLINE real *kept_up(team t) { return array_of(t, STATUS) + 1; } /* from one launch to the next */

/* A thread has one column on chip or when spread, which lets the compiler drop the loop. */
INLINE int next_column(team t, int j) { return ROWS || SPREAD ? t.n : j + THREADS; }

INLINE bool is_due(team t, int phase) { return !SPREAD || t.job->phase == phase; }

typedef struct {
    int start, count, left;
} span;

INLINE span span_of(int n, int level, int j) {
    const bool even = n % (2 << level) == 0;
    const i64 part = ROWS ? (unsigned)(((j + 1) << level) - 1) / WIDTH : ((((i64)j + 1) << level) - 1) / n;
    const int start = part_start(n, level, part);
    const span s = {start, even ? n >> level : part_start(n, level, part + 1) - start,
                    even ? n >> (level + 1) : part_start(n, level + 1, 2 * part + 1) - start};
    return s;
}

INLINE merge merge_of(team t, span s) {
    const merge m = {s.count,
                     s.left,
                     s.start + s.count < t.n,
                     array_of(t, VALUES) + s.start,
                     array_of(t, FIRSTS) + s.start,
                     array_of(t, LASTS) + s.start,
                     array_of(t, EDGES) + s.start,
                     array_of(t, Z) + s.start,
                     array_of(t, OWN) + s.start,
                     (term *)array_of(t, TERMS) + s.start,
                     (root *)array_of(t, ROOTS) + s.start};
    return m;
}

/* Column j of a part with one or two. A tridiagonal one is torn from its neighbours. */
INLINE leaf leaf_of(const real *d, const real *e, real down, int n, span s, int j) {
    const int top = s.start, bottom = top + s.count - 1;
    const real b = s.count == 1 ? 0 : e[top] * down;
    if (SINGULAR) {
        const bool open = bottom < n - 1;
        return bidiagonal_leaf(open && s.count == 1 ? 0 : d[top] * down, b, d[bottom] * down, open, j > top);
    }
    const real above = top ? absolute(e[top - 1]) : 0, below = absolute(e[bottom]);
    return symmetric_leaf((d[top] - above - (s.count == 1 ? below : 0)) * down, b, (d[bottom] - below) * down,
                          j > top);
}

INLINE void take_diagonals(team t, const real *diagonals, bool non_finite) {
    real *d = array_of(t, Z), *e = array_of(t, OWN), *sizes = array_of(t, EDGES);
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        d[j] = non_finite ? 0 : diagonals[j];
        e[j] = non_finite || j == t.n - 1 ? 0 : diagonals[t.n + j];
        sizes[j] = larger(absolute(d[j]), absolute(e[j]));
    }
    if (t.first == 0) *info_of(t) = non_finite ? NOT_FINITE : 0;
    barrier();
}

/* Solves the smallest parts, and gives what undoes their scaling. */
INLINE real solve_leaves(team t, int level) {
    const real *d = array_of(t, Z), *e = array_of(t, OWN), *sizes = array_of(t, EDGES);
    real largest = 0;
    FOR_BY_4 (int k = 0; k < t.n; k++) largest = larger(largest, sizes[k]);
    const scaling by = scaling_for(largest);
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        const leaf own = leaf_of(d, e, by.down, t.n, s, j);
        array_of(t, VALUES)[j] = own.value;
        array_of(t, COUPLINGS)[j] = e[j] * by.down;
        if (SINGULAR) array_of(t, DIAGONAL)[j] = d[j] * by.down;
        array_of(t, FIRSTS)[j] = own.vectors[RIGHT][0];
        array_of(t, LASTS)[j] = s.count == 1 ? own.vectors[RIGHT][0] : own.vectors[RIGHT][1];
        UNROLLED_FOR (int set = 0; set < SETS; set++)
            UNROLLED_FOR (int i = 0; i < 2; i++) column_of(t, t.vectors, set, j)[i] = own.vectors[set][i];
    }
    barrier();
    return by.up;
}

INLINE void set_terms(team t, int level) {
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        const int row = s.start + s.left - 1;
        const joint between = {array_of(t, COUPLINGS)[row], SINGULAR ? array_of(t, DIAGONAL)[row] : 0};
        set_term(merge_of(t, s), j - s.start, between);
    }
    barrier();
}

INLINE void find_roots(team t, int level) {
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        if (!set_root(merge_of(t, s), j - s.start)) *info_of(t) = NO_CONVERGENCE;
    }
    barrier();
}

INLINE void correct_weights(team t, int level) {
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        correct_z(merge_of(t, s), j - s.start);
    }
    barrier();
}

/* A column of one set of the merge's own vectors. Right ones come to norm 1 only after their products. */
typedef struct {
    span s;
    recipe r;
    int set;
    real factor;
} merged;

INLINE real entry_of(merge m, merged c, int k) {
    return c.set == RIGHT ? component(m, c.r, k) : left_component(m, c.r, k, c.factor);
}

/* `chunk` rows from `top` of one half's vectors, times entries `first` to `end` - 1 of the column. */
INLINE void multiply(team t, merged c, int first, int end, int top, int chunk, real *sums) {
    const merge m = merge_of(t, c.s);
    UNROLLED_FOR (int i = 0; i < MOST_CHUNK; i++) sums[i] = 0;
    ROLLED_FOR (int k = first; k < end; k++) {
        const real u = entry_of(m, c, k);
        const real *rows = column_of(t, t.vectors, c.set, c.s.start + k) + top;
        UNROLLED_FOR (int i = 0; i < MOST_CHUNK; i++)
            if (i < chunk) sums[i] = multiply_add(rows[i], u, sums[i]);
    }
    if (c.set == RIGHT)
        UNROLLED_FOR (int i = 0; i < MOST_CHUNK; i++) sums[i] *= c.factor;
}

/* Singular values descend. */
INLINE int place_of(team t, int j) {
    return *info_of(t) ? j : rank_of(array_of(t, VALUES), t.n, j, SINGULAR);
}

/* A column of the merged vectors goes to its `place` in the results at the top level. Below that on chip it
   replaces the old one: from the bottom up, no row is overwritten before it has been read. */
INLINE void merge_vector(team t, int level, merged c, int place, bool present) {
    const int longest = CEIL_DIV(t.n, 2 << level);
    const int chunk = !ROWS ? MOST_CHUNK : ROWS > 32 ? merge_chunk(ROWS) : ROUND_UP(longest, 2);
    const bool failed = *info_of(t);
    const view result = from(view_of(&t.job->batch, &t.job->vectors[c.set], t.index), 0, place);
    ROLLED_FOR (int turn = 2 * CEIL_DIV(longest, chunk) - 1; turn >= 0; turn--) {
        const bool lower = turn >= CEIL_DIV(longest, chunk);
        const int top = turn % CEIL_DIV(longest, chunk) * chunk;
        const int first = lower ? c.s.left : 0, end = lower ? c.s.count : c.s.left;
        real sums[MOST_CHUNK];
        multiply(t, c, first, present ? end : 0, top, chunk, sums);
        if (ROWS && level) barrier();
        UNROLLED_FOR (int i = 0; i < MOST_CHUNK; i++) {
            if (i >= chunk || !present || first + top + i >= end) continue;
            if (level)
                column_of(t, t.next_vectors, c.set, place)[first + top + i] = sums[i];
            else
                *at(result, first + top + i, 0) = failed ? scalar_nan() : from_real(sums[i]);
        }
        if (ROWS && level && turn) barrier(); /* the next chunk may reach past its half, into these rows */
    }
}

/* Negated, since the blocked step subtracts its product. */
INLINE void write_own_vector(team t, int level, merged c, int place) {
    const merge m = merge_of(t, c.s);
    const real factor = level == 0 && *info_of(t) ? real_nan() : c.set == RIGHT ? -c.factor : -1;
    real *column =
        (real *)((char *)t.arrays + own_vectors_at(t.n, SINGULAR, SETS, c.set, NUMBER_BYTES)) + place;
    ROLLED_FOR (int k = 0; k < c.s.count; k++) column[k * merge_array(t.n)] = entry_of(m, c, k) * factor;
}

INLINE void merge_column(team t, int level, int j, bool present) {
    const span s = span_of(t.n, level, j);
    const merge m = merge_of(t, s);
    const recipe r = recipe_for(m, j - s.start);
    const real factor = present ? set_ends(m, r) : 0;
    const int place = level ? j : place_of(t, j);
    UNROLLED_FOR (int set = 0; set < SETS; set++) {
        const merged c = {s, r, set, set == RIGHT || !present ? factor : left_gain(m, r, factor)};
        if (!ROWS && level == t.job->level)
            write_own_vector(t, level, c, place);
        else
            merge_vector(t, level, c, place, present);
    }
}

INLINE void merge_vectors(team t, int level) {
    if (ROWS)
        merge_column(t, level, MIN(t.first, ROWS - 1), t.first < ROWS);
    else
        ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) merge_column(t, level, j, true);
    if (level) barrier();
}

INLINE team with_copies_exchanged(team t) {
    real *newest = t.next_vectors;
    t.next_vectors = t.vectors;
    t.vectors = newest;
    return t;
}

INLINE team team_of(const divide_job *job, i64 block) {
    const int n = ROWS ? ROWS : job->n, place = MIN(thread_index() / WIDTH, TEAMS - 1);
    const int blocks = SPREAD ? CEIL_DIV(n, THREADS) : 1,
              first = (int)(block % blocks) * THREADS + thread_index() % WIDTH;
    const i64 own = block / blocks * TEAMS + place,
              bytes = ROWS ? merge_bytes(n, SINGULAR, SETS, NUMBER_BYTES)
                           : own_vectors_at(n, SINGULAR, SETS, SETS, NUMBER_BYTES);
    const bool present = thread_index() < TEAMS * WIDTH && own < job->count;
    team t = {job, job->first + MIN(own, job->count - 1), n, present ? first : n, 0, 0, 0};
    t.arrays = (real *)(ROWS ? shared_memory() + place * bytes : job->merges + own * bytes);
    t.vectors = array_of(t, merge_arrays(SINGULAR));
    t.next_vectors = ROWS ? t.vectors : column_of(t, t.vectors, SETS, 0);
    return t;
}

/* Where there was no merge, a leaf is the whole matrix. */
INLINE void store_leaf(team t, int j) {
    UNROLLED_FOR (int set = 0; set < SETS; set++)
        ROLLED_FOR (int i = 0; i < t.n; i++)
            *at(view_of(&t.job->batch, &t.job->vectors[set], t.index), i, place_of(t, j)) =
                *info_of(t) ? scalar_nan() : from_real(column_of(t, t.vectors, set, j)[i]);
}

/* Keeping poles from 0 may have raised a singular value of 0 by a few steps of their grid. */
INLINE real final_value(real value) { return SINGULAR && value < EPS / 2 ? 0 : value + 0; }

INLINE void store_values(team t, real *diagonals, real inner_up, real outer_up) {
    const divide_job *job = t.job;
    const int info = *info_of(t);
    if (t.first == 0) store_info(&job->batch, &job->info, t.index, info);
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const int place = place_of(t, j);
        const real value = info ? real_nan() : final_value(array_of(t, VALUES)[j]) * inner_up;
        if (t.n <= 2) store_leaf(t, j);
        if (SINGULAR) diagonals[place] = value;
        if (job->values.data)
            *(real *)element_at(&job->batch, &job->values, t.index, place, 0) =
                info ? value : value * outer_up;
    }
}

INLINE void run(const divide_job *job, i64 block) {
    team t = team_of(job, block);
    real *diagonals = (real *)job->diagonals + (t.index - job->first) * 2 * t.n;
    const real outer_up = diagonals[2 * (i64)t.n - 1];
    const int deepest = deepest_level(t.n), last = ROWS ? 0 : SPREAD ? job->phase_level : job->level;
    const bool continues = !ROWS && job->continues, starts = !continues && is_due(t, SOLVE_LEAVES);
    if (!continues && is_due(t, TAKE_DIAGONALS)) take_diagonals(t, diagonals, saw_non_finite(outer_up * 0));
    const real inner_up = starts ? solve_leaves(t, deepest) : *kept_up(t);
    if (!ROWS && starts && t.first == 0) *kept_up(t) = inner_up;

    if (SPREAD && (deepest - 1 - last) % 2) t = with_copies_exchanged(t);
    FOR_EACH_LEVEL (int level = continues || SPREAD ? last : deepest - 1; level >= last; level--) {
        if (is_due(t, SET_TERMS)) set_terms(t, level);
        if (is_due(t, FIND_ROOTS)) find_roots(t, level);
        if (level == 0 && !SETS) break;
        if (is_due(t, CORRECT_WEIGHTS)) correct_weights(t, level);
        if (is_due(t, MERGE_VECTORS)) merge_vectors(t, level);
        t = with_copies_exchanged(t);
    }
    if (last == 0 && is_due(t, STORE_VALUES)) store_values(t, diagonals, inner_up, outer_up);
}

ENTRY(run, divide_job)
