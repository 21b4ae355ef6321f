/* GPU kernel: a block scales one matrix of a scale_job, in place. */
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

INLINE void run(const scale_job *job, i64 block) {
    const view lines = view_of(&job->part.batch, &job->lines, job->part.first + block);
    scalar entries[AT_ONCE];
    real largest = 0, probe = 0;
    ROLLED_FOR (walk w = start_walk(job->count, job->length); walking(w);) {
        w = load_some(entries, lines, w, job->hermitian);
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++) {
            largest = larger(largest, largest_part(entries[e]));
            probe = probed(probe, entries[e]);
        }
    }
    const bool non_finite = barrier_any(saw_non_finite(probe));
    const scaling by = scaling_for(block_largest(largest, (real *)shared_memory()));
    ROLLED_FOR (walk w = start_walk(job->count, job->length); walking(w);) {
        load_some(entries, lines, w, job->hermitian);
        UNROLLED_FOR (int e = 0; e < AT_ONCE; e++, w = advanced(w))
            if (is_read(w, job->hermitian))
                *at(lines, w.row, w.column) =
                    non_finite ? scalar_of(0) : scaled(conjugated_if(job->conjugate, entries[e]), by.down);
    }
    if (thread_index() == 0)
        ((real *)job->diagonals)[(block + 1) * 2 * MIN(job->count, job->length) - 1] =
            non_finite ? real_nan() : by.up;
}

ENTRY(run, scale_job)
