/* GPU kernel: a block takes one matrix after another, of any size, with a panel of it on chip. */
#include "kernel/block_walk.h"
#include "lu/blocked_elimination.h"

enum { LOADS_AT_ONCE = 8 };

/* Copies `source` to `target`, unless that has no data. Tells whether a NaN or an Inf is
   where `part` reads. */
INLINE bool copy_matrix(view target, view source, i64 rows, i64 columns, bool conjugate, substitution part) {
    real probe = 0;
    for (walk w = start_walk(rows, columns); walking(w);) {
        scalar entries[LOADS_AT_ONCE];
        walk ahead = w;
        UNROLLED_FOR (int e = 0; e < LOADS_AT_ONCE; e++, ahead = advanced(ahead))
            entries[e] = walking(ahead) && reads(part, ahead.row, ahead.column)
                             ? *at(source, ahead.row, ahead.column)
                             : scalar_of(0);
        UNROLLED_FOR (int e = 0; e < LOADS_AT_ONCE; e++, w = advanced(w)) {
            probe = probed(probe, entries[e]);
            if (target.data && walking(w))
                *at(target, w.row, w.column) = conjugate ? conjugated(entries[e]) : entries[e];
        }
    }
    return barrier_any(saw_non_finite(probe));
}

INLINE bool copy_whole(view target, view source, i64 rows, i64 columns, bool conjugate) {
    return copy_matrix(target, source, rows, columns, conjugate, with_factors());
}

INLINE void fill(view x, i64 rows, i64 columns, scalar on_diagonal, scalar elsewhere) {
    ROLLED_FOR (walk w = start_walk(rows, columns); walking(w); w = advanced(w))
        *at(x, w.row, w.column) = choose(w.row == w.column, on_diagonal, elsewhere);
    barrier();
}

/* NOT_FINITE if the diagonal has overflowed, or else 1 + the index of its first zero, or 0. */
INLINE int diagonal_info(block_memory *memory, view a, int steps) {
    int first = steps;
    real probe = 0;
    ROLLED_FOR (int k = thread_index(); k < steps; k += THREADS) {
        probe = probed(probe, *at(a, k, k));
        if (is_zero(*at(a, k, k))) first = MIN(first, k);
    }
    first = winning_row(memory, 0, first);
    return barrier_any(saw_non_finite(probe)) ? NOT_FINITE : first == steps ? 0 : first + 1;
}

INLINE int inspect_factors(block_memory *memory, view a, pivot_list pivots, lu_form form) {
    if (copy_matrix(make_view(0, 0, 0), a, form.rows, form.rows, false, form.steps)) return NOT_FINITE;
    bool stray = false;
    if (SWAPS)
        ROLLED_FOR (int k = thread_index(); k < form.rows; k += THREADS)
            stray |= !is_row(pivot_at(pivots, k), form.rows);
    if (barrier_any(stray)) return BAD_PIVOTS;
    return divides(form.steps) ? diagonal_info(memory, a, form.rows) : 0;
}

INLINE int copy_and_factor(block_memory *memory, view lu, view a, pivot_list pivots, lu_form form, view x,
                           i64 carried) {
    if (!copy_whole(lu, a, form.rows, form.columns, false)) {
        factor(memory, lu, pivots, form.rows, form.columns, x, carried);
        const int info = diagonal_info(memory, lu, step_count(form));
        if (info != NOT_FINITE) return info;
    }
    ROLLED_FOR (int k = thread_index(); k < step_count(form); k += THREADS) set_pivot(pivots, k, k);
    fill(lu, form.rows, form.columns, scalar_nan(), scalar_nan());
    return NOT_FINITE;
}

INLINE void substitute(block_memory *memory, view t, pivot_list pivots, substitution s, view x, int n,
                       i64 columns) {
    if (s.swaps == SWAP_FIRST) apply_pivots(memory, pivots, x, n, columns, false);
    ROLLED_FOR (int upper = !s.lower; upper <= !!s.upper; upper++)
        solve_triangle(&memory->panel, t, upper, (upper ? s.upper : s.lower) == UNIT, x, n, columns,
                       TASK == INVERT && !upper);
    if (s.swaps == UNSWAP_LAST) apply_pivots(memory, pivots, x, n, columns, true);
    if (s.conjugate) copy_whole(x, x, n, columns, true);
}

/* Replaces the factors by X with Aᵀ Xᵀ = I, which makes X A - I small as LAPACK does: Y = L⁻ᵀ U⁻ᵀ, X
   = Yᵀ P. */
INLINE void invert(block_memory *memory, view lu, pivot_list pivots, view y, int n) {
    fill(y, n, n, scalar_of(1), scalar_of(0));
    substitute(memory, transposed(lu), pivots, make_substitution(NON_UNIT, UNIT, NO_SWAPS, false), y, n, n);
    ROLLED_FOR (int j = thread_index(); j < n; j += THREADS) {
        const int origin = origin_of(j, pivots.data, 0, n, true);
        ROLLED_FOR (int top = 0; top < n; top += LOADS_AT_ONCE) {
            scalar entries[LOADS_AT_ONCE];
            UNROLLED_FOR (int i = 0; i < LOADS_AT_ONCE; i++) entries[i] = *at(y, origin, MIN(top + i, n - 1));
            UNROLLED_FOR (int i = 0; i < LOADS_AT_ONCE; i++)
                if (top + i < n) *at(lu, top + i, j) = entries[i];
        }
    }
}

INLINE void run_matrix(const lu_job *job, lu_form form, i64 index, scalar *scratch) {
    block_memory *memory = (block_memory *)shared_memory();
    const int n = form.rows;
    const i64 columns = TASK == INVERT ? n : job->right_hand_sides;
    const view a = view_of(&job->batch, &job->a, index), result = view_of(&job->batch, &job->result, index);
    const view lu = TASK == FACTOR || TASK == INVERT ? result
                    : TASK == SUBSTITUTE             ? a
                                                     : make_view(scratch, n, 1);
    const pivot_list pivots =
        needs_scratch(form) ? own_pivots((int *)(scratch + (i64)n * n)) : pivots_of(job, index);
    if (has_right_hand_sides(form))
        copy_whole(result, view_of(&job->batch, &job->b, index), n, columns, CONJUGATE);

    const int info = TASK == SUBSTITUTE ? inspect_factors(memory, lu, pivots, form)
                                        : copy_and_factor(memory, lu, a, pivots, form, result, columns);
    if (thread_index() == 0) {
        store_info(&job->batch, &job->info, index, info);
        if (is_determinant(form))
            store_determinant(job, TASK, index, diagonal_product(lu, pivots, n), info == NOT_FINITE);
    }
    if (needs_regular_matrix(form) && info)
        fill(result, n, columns, scalar_nan(), scalar_nan());
    else if (TASK == INVERT)
        invert(memory, lu, pivots, make_view(scratch, n, 1), n);
    else if (TASK == SOLVE)
        solve_triangle(&memory->panel, lu, true, false, result, n, columns, false);
    else if (TASK == SUBSTITUTE)
        substitute(memory, lu, pivots, form.steps, result, n, columns);
    barrier();
}

INLINE void run(const lu_job *job, i64 worker) {
    lu_form form = compiled_form();
    form.rows = job->form.rows;
    form.columns = job->form.columns;
    scalar *scratch = (scalar *)scratch_of(job->workers, worker);
    ROLLED_FOR (i64 index = worker; index < job->batch.count; index += job->workers.count)
        run_matrix(job, form, index, scratch);
}

ENTRY(run, lu_job)
