/* GPU kernel: extends a side's real vectors by the identity, before its reflectors are applied. */
#include "kernel/block_walk.h"
#include "svd/relay.h"

INLINE void run(const svd_job *job, i64 block) {
    const int side = job->part.side, n = job->form.n, blocks = job->part.blocks;
    const i64 place = block / blocks;
    const view z = view_of(&job->batch, &job->sides[side], job->part.first + place);
    const bool failed = has_failed(job, place, n);
    ROLLED_FOR (walk w = start_team_walk(side_rows(job->form, side), side_columns(job->form, side),
                                         (int)(block % blocks) * THREADS + thread_index(), blocks * THREADS);
                walking(w); w = advanced(w))
        if (MAX(w.row, w.column) >= n)
            *at(z, w.row, w.column) = failed ? scalar_nan() : one_if(w.row == w.column);
}

ENTRY(run, svd_job)
