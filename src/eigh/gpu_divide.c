/* GPU kernel: the eigenpairs of real tridiagonal matrices by divide and conquer, with a thread for each
   column. If ROWS is set, a block has as many matrices as fit its threads, on chip. Otherwise it has one of
   any size, in scratch, and its threads take turns at the columns. */
#include "eigh/memory.h"
#include "eigh/merge.h"
#include "eigh/rank.h"
#include "eigh/rotation.h"
#include "kernel/simt.h"
#include "kernel/view.h"

enum { WIDTH = ROWS ? ROWS : THREADS, TEAMS = THREADS / WIDTH, MOST_CHUNK = ROWS && ROWS <= 64 ? 16 : 32 };

#if ROWS && ROWS <= 32 /* where constant sizes save more than the code costs */
#define FOR_EACH_LEVEL UNROLLED_FOR
#else
#define FOR_EACH_LEVEL ROLLED_FOR
#endif

typedef struct {
    const eigh_job *job;
    i64 index;
    int n, first; /* this thread's first column, or n if it has none */
    real *arrays;
    real *vectors, *next_vectors; /* each column has the rows of its own part */
} team;

enum { VALUES, FIRSTS, LASTS, EDGES, Z, OWN, TERMS, ROOTS = TERMS + 2, COUPLINGS = ROOTS + 2, STATUS };

INLINE real *array_of(team t, int name) { return t.arrays + name * merge_array(t.n); }
INLINE real *column_of(team t, real *vectors, int j) {
    return vectors + j * (merge_column_bytes(t.n, NUMBER_BYTES) / NUMBER_BYTES);
}
INLINE int *info_of(team t) { return (int *)array_of(t, STATUS); }

/* A thread has one column on chip, which lets the compiler drop the loop. */
INLINE int next_column(team t, int j) { return ROWS ? t.n : j + THREADS; }

/* At a level there are 2^level parts, of sizes that differ by one at most. */
typedef struct {
    int start, count, left;
} span;

INLINE span span_of(int n, int level, int j) {
    const bool even = n % (2 << level) == 0;
    const i64 part = ROWS ? (unsigned)(((j + 1) << level) - 1) / WIDTH : ((((i64)j + 1) << level) - 1) / n;
    const int start = (int)(part * n >> level);
    const span s = {start, even ? n >> level : (int)((part + 1) * n >> level) - start,
                    even ? n >> (level + 1) : (int)((2 * part + 1) * n >> (level + 1)) - start};
    return s;
}

INLINE merge merge_of(team t, span s) {
    const merge m = {s.count,
                     s.left,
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

/* Solves the parts of one or two rows, torn from their neighbours, and gives what undoes T's scaling. */
INLINE real start_parts(team t, const real *diagonals, int level, bool non_finite) {
    real *d = array_of(t, Z), *e = array_of(t, OWN), *sizes = array_of(t, EDGES), largest = 0;
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        d[j] = non_finite ? 0 : diagonals[j];
        e[j] = non_finite || j == t.n - 1 ? 0 : diagonals[t.n + j];
        sizes[j] = larger(absolute(d[j]), absolute(e[j]));
    }
    if (t.first == 0) *info_of(t) = non_finite ? NOT_FINITE : 0;
    barrier();
    FOR_BY_4 (int k = 0; k < t.n; k++) largest = larger(largest, sizes[k]);
    const scaling by = scaling_for(largest);
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        const int top = s.start, bottom = top + s.count - 1;
        const real above = top ? absolute(e[top - 1]) : 0, below = absolute(e[bottom]);
        const real p = (d[top] - above - (s.count == 1 ? below : 0)) * by.down,
                   q = (d[bottom] - below) * by.down;
        const real b = s.count == 1 ? 0 : e[top] * by.down;
        const angle turn = diagonalising(p, q, b * b, absolute(b) > EPS / 16);
        const real upper = j == top ? turn.cosine : b * turn.gain,
                   lower = j == top ? -b * turn.gain : turn.cosine;
        array_of(t, VALUES)[j] = j == top ? p - turn.shift : q + turn.shift;
        array_of(t, COUPLINGS)[j] = e[j] * by.down;
        array_of(t, FIRSTS)[j] = upper;
        array_of(t, LASTS)[j] = s.count == 1 ? upper : lower;
        if (!VECTORS) continue;
        column_of(t, t.vectors, j)[0] = upper;
        column_of(t, t.vectors, j)[1] = lower;
    }
    barrier();
    return by.up;
}

/* The phases that find a level's values. */
INLINE void solve_level(team t, int level) {
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        set_term(merge_of(t, s), j - s.start, array_of(t, COUPLINGS)[s.start + s.left - 1]);
    }
    barrier();
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        if (!set_root(merge_of(t, s), j - s.start)) *info_of(t) = NO_CONVERGENCE;
    }
    barrier();
    if (level == 0 && !VECTORS) return;
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j)) {
        const span s = span_of(t.n, level, j);
        correct_z(merge_of(t, s), j - s.start);
    }
    barrier();
}

/* `chunk` rows from `top` of one half's vectors, times its columns `first` to `end` - 1 of the merge's. */
INLINE void multiply(team t, span s, recipe r, int first, int end, int top, int chunk, real *sums) {
    const merge m = merge_of(t, s);
    UNROLLED_FOR (int i = 0; i < MOST_CHUNK; i++) sums[i] = 0;
    ROLLED_FOR (int k = first; k < end; k++) {
        const real u = component(m, r, k), *rows = column_of(t, t.vectors, s.start + k) + top;
        UNROLLED_FOR (int i = 0; i < MOST_CHUNK; i++)
            if (i < chunk) sums[i] = multiply_add(rows[i], u, sums[i]);
    }
}

/* Column j of the merged vectors goes to its sorted place in the results at the top level. Below that on
   chip it replaces the old one: from the bottom up, no row is overwritten before it has been read. */
INLINE void merge_column(team t, int level, int j, bool present) {
    const span s = span_of(t.n, level, j);
    const recipe r = recipe_for(merge_of(t, s), j - s.start);
    const real factor = present ? set_ends(merge_of(t, s), r) : 0;
    if (!VECTORS) return;
    const int longest = CEIL_DIV(t.n, 2 << level);
    const int chunk = !ROWS ? MOST_CHUNK : ROWS > 32 ? merge_chunk(ROWS) : ROUND_UP(longest, 2);
    const bool failed = *info_of(t);
    const int place = level || failed ? j : rank_of(array_of(t, VALUES), t.n, j);
    const view result = from(view_of(&t.job->batch, &t.job->vectors, t.index), 0, place);
    ROLLED_FOR (int turn = 2 * CEIL_DIV(longest, chunk) - 1; turn >= 0; turn--) {
        const bool lower = turn >= CEIL_DIV(longest, chunk);
        const int top = turn % CEIL_DIV(longest, chunk) * chunk;
        const int first = lower ? s.left : 0, end = lower ? s.count : s.left;
        real sums[MOST_CHUNK];
        multiply(t, s, r, first, present ? end : 0, top, chunk, sums);
        if (ROWS && level) barrier();
        UNROLLED_FOR (int i = 0; i < MOST_CHUNK; i++) {
            if (i >= chunk || !present || first + top + i >= end) continue;
            if (level)
                column_of(t, t.next_vectors, j)[first + top + i] = sums[i] * factor;
            else
                *at(result, first + top + i, 0) = failed ? scalar_nan() : from_real(sums[i] * factor);
        }
        if (ROWS && level && turn) barrier(); /* the next chunk may reach past its half, into these rows */
    }
}

INLINE team team_of(const eigh_job *job, i64 block) {
    const int n = ROWS ? ROWS : job->form.n, place = MIN(thread_index() / WIDTH, TEAMS - 1);
    const i64 own = block * TEAMS + place, bytes = merge_bytes(n, VECTORS * (ROWS ? 1 : 2), NUMBER_BYTES);
    const bool present = thread_index() < TEAMS * WIDTH && own < job->part.count;
    team t = {
        job, job->part.first + MIN(own, job->part.count - 1), n, present ? thread_index() % WIDTH : n, 0, 0,
        0};
    t.arrays = (real *)(ROWS ? shared_memory() + place * bytes : job->part.merges + own * bytes);
    t.vectors = array_of(t, MERGE_ARRAYS);
    t.next_vectors = ROWS ? t.vectors : column_of(t, t.vectors, n);
    return t;
}

INLINE void run(const eigh_job *job, i64 block) {
    team t = team_of(job, block);
    const real *diagonals = (const real *)job->part.diagonals + (t.index - job->part.first) * 2 * t.n;
    const real outer_up = diagonals[2 * (i64)t.n - 1];
    int deepest = 0;
    FOR_EACH_LEVEL (int level = 1; level < 31; level++) deepest += (t.n - 1) >> level > 0;
    const real inner_up = start_parts(t, diagonals, deepest, saw_non_finite(outer_up * 0));

    FOR_EACH_LEVEL (int level = deepest - 1; level >= 0; level--) {
        solve_level(t, level);
        if (level == 0 && !VECTORS) break;
        if (ROWS)
            merge_column(t, level, MIN(t.first, ROWS - 1), t.first < ROWS);
        else
            ROLLED_FOR (int j = t.first; j < t.n; j += THREADS) merge_column(t, level, j, true);
        if (level) barrier();
        real *merged = t.next_vectors;
        t.next_vectors = t.vectors;
        t.vectors = merged;
    }
    const int info = *info_of(t);
    if (t.first == 0) store_info(&job->batch, &job->info, t.index, info);
    ROLLED_FOR (int j = t.first; j < t.n; j = next_column(t, j))
        *(real *)element_at(&job->batch, &job->values, t.index,
                            info ? j : rank_of(array_of(t, VALUES), t.n, j), 0) =
            info ? real_nan() : (array_of(t, VALUES)[j] + 0) * inner_up * outer_up;
}

ENTRY(run, eigh_job)
