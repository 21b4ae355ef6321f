/* GPU kernel: a block factors a panel of up to PANEL columns whose rows are too many for its registers. */
#include "qr/block_reflector.h"
#include "qr/blocked_job.h"

enum { WARPS = THREADS / WARP, GROUPS = THREADS / PANEL };

/* Over the threads that share this one's column. */
INLINE scalar column_sum(scalar own) {
    scalar *sums = (scalar *)(shared_memory() + WARP_ROOM_BYTES) + thread_index() % PANEL;
    UNROLLED_FOR (int distance = PANEL; distance < WARP; distance *= 2)
        own = added(own, scalar_butterfly(own, distance));
    if (thread_index() % WARP < PANEL) sums[thread_index() / WARP * PANEL] = own;
    barrier();
    own = sums[0];
    UNROLLED_FOR (int warp = 1; warp < WARPS; warp++) own = added(own, sums[warp * PANEL]);
    return own;
}

INLINE void run(const qr_panel *job, i64 block) {
    const view a = view_of(&job->part.batch, &job->h.v, job->part.first + block);
    const view tau = view_of(&job->part.batch, &job->h.tau, job->part.first + block);
    const int j = thread_index() % PANEL;
    ROLLED_FOR (int k = 0; k < job->h.count; k++) {
        const view v = from(a, k, k), column = from(a, k, j);
        const reflector h = make_reflector(v, job->h.rows - k);
        const int rows = j > k && j < job->h.count ? job->h.rows - k : 0;
        scalar sum = scalar_of(0);
        FOR_BY_4 (i64 i = thread_index() / PANEL; i < rows; i += GROUPS)
            sum = plus_inner(sum, i ? *at(v, i, 0) : scalar_of(1), *at(column, i, 0));
        const scalar weight = multiplied(conjugated(h.tau), column_sum(sum));
        FOR_BY_4 (i64 i = thread_index() / PANEL; i < rows; i += GROUPS)
            *at(column, i, 0) = minus_product(*at(column, i, 0), i ? *at(v, i, 0) : scalar_of(1), weight);
        if (thread_index() == 0) {
            *v.data = from_real(h.beta);
            *at(tau, k, 0) = h.tau;
        }
        barrier();
    }
}

ENTRY(run, qr_panel)
