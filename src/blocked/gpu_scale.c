/* GPU kernel: blocks scale the matrices of a scaling_job, in place. */
#include "blocked/ends_job.h"
#include "blocked/picked.h"
#include "kernel/block_reduce.h"
#include "kernel/block_walk.h"

enum { AT_ONCE = 8 }; /* loads come before stores, which they could not pass */

INLINE bool is_read(walk w, bool hermitian) { return walking(w) && (!hermitian || w.column >= w.row); }

INLINE walk load_some(scalar *entries, view lines, walk w, bool hermitian) {
    UNROLLED_FOR (int e = 0; e < AT_ONCE; e++, w = advanced(w)) {
        const scalar stored = is_read(w, hermitian) ? *at(lines, w.row, w.column) : scalar_of(0);
        entries[e] = hermitian && w.row == w.column ? from_real(real_part(stored)) : stored;
    }
    return w;
}

/* The largest of what the block's threads have, or NaN if a probe has seen one or an Inf. */
INLINE real pooled_size(real largest, real probe) {
    const bool non_finite = barrier_any(saw_non_finite(probe));
    largest = block_largest(largest, (real *)shared_memory());
    return non_finite ? real_nan() : largest;
}

INLINE real measure(view lines, walk w, bool hermitian) {
    scalar entries[AT_ONCE];
    real largest = 0, probe = 0;
    ROLLED_FOR (; walking(w);) {
        w = load_some(entries, lines, w, hermitian);
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++) {
            largest = larger(largest, largest_part(entries[e]));
            probe = probed(probe, entries[e]);
        }
    }
    return pooled_size(largest, probe);
}

INLINE real gather(const real *sizes, int count) {
    real largest = 0, probe = 0;
    ROLLED_FOR (int i = thread_index(); i < count; i += THREADS) {
        largest = larger(largest, sizes[i]);
        probe = probed(probe, from_real(sizes[i]));
    }
    return pooled_size(largest, probe);
}

INLINE void run(const scaling_job *shared, i64 block) {
    const scale_job *job = &shared->matrices;
    const i64 place = block / shared->blocks, n = MIN(job->count, job->length);
    const int member = (int)(block % shared->blocks);
    const view lines = view_of(&job->part.batch, &job->lines, job->part.first + place);
    real *diagonals = (real *)job->diagonals + place * 2 * n;
    walk w =
        start_team_walk(job->count, job->length, member * THREADS + thread_index(), shared->blocks * THREADS);
    const real size =
        shared->passes & MEASURES ? measure(lines, w, job->hermitian) : gather(diagonals, shared->blocks);
    if (!(shared->passes & SCALES)) {
        if (thread_index() == 0) diagonals[member] = size;
        return;
    }
    const bool non_finite = saw_non_finite(size * 0);
    /* The steps that follow have room to spare, so ordinary numbers are spared a pass. */
    const bool is_moderate = size >= (real)1 / 256 && size <= 256 && !(IS_COMPLEX && job->hermitian);
    const scaling by = scaling_for(is_moderate ? 1 : size);
    ROLLED_FOR (; !is_moderate && walking(w);) {
        scalar entries[AT_ONCE];
        load_some(entries, lines, w, job->hermitian);
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++, w = advanced(w))
            if (is_read(w, job->hermitian))
                *at(lines, w.row, w.column) =
                    non_finite ? scalar_of(0) : scaled(conjugated_if(job->conjugate, entries[e]), by.down);
    }
    if (member == 0 && thread_index() == 0) diagonals[2 * n - 1] = non_finite ? real_nan() : by.up;
}

ENTRY(run, scaling_job)
