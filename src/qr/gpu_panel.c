/* GPU kernel: a block factors a panel of up to PANEL columns. Threads that share a column hold SLOTS of its
   rows each, so that products stay in the thread. If SLOTS is 0 the rows are too many, and stay in global
   memory. */
#include "qr/block_reflector.h"
#include "qr/blocked_job.h"

enum {
    WARPS = THREADS / WARP,
    GROUPS = THREADS / PANEL,
    RUN = 4 /* of rows, which are read from v at once */
};

INLINE int row_of(int slot) { return (slot / RUN * GROUPS + thread_index() / PANEL) * RUN + slot % RUN; }

/* NOLINTBEGIN(bugprone-macro-parentheses): `slot` is declared here */
#if SLOTS
#define FOR_EACH_SLOT(slot, rows) UNROLLED_FOR (int slot = 0; slot < SLOTS; slot++)
#else
#define FOR_EACH_SLOT(slot, rows) FOR_BY_4 (int slot = 0; row_of(slot) < (rows); slot++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

INLINE scalar *shared_column(void) { return (scalar *)(shared_memory() + WARP_ROOM_BYTES); }

/* Reflector k, with its zeros and its 1. */
INLINE scalar reflector_entry(view v, int k, int slot) {
    const scalar stored = *at(v, row_of(slot), 0);
    return slot / RUN * RUN * GROUPS >= PANEL || row_of(slot) > k ? stored : one_if(row_of(slot) == k);
}

/* Over the threads that share this one's column. */
INLINE scalar column_sum(scalar own) {
    scalar *sums = shared_column() + SLOTS * GROUPS + thread_index() % PANEL;
    UNROLLED_FOR (int distance = PANEL; distance < WARP; distance *= 2)
        own = added(own, scalar_butterfly(own, distance));
    if (thread_index() % WARP < PANEL) sums[thread_index() / WARP * PANEL] = own;
    barrier();
    own = sums[0];
    UNROLLED_FOR (int warp = 1; warp < WARPS; warp++) own = added(own, sums[warp * PANEL]);
    return own;
}

INLINE void run(const qr_panel *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const view a = view_of(batch, &job->h.v, job->part.first + block);
    const int rows = job->h.rows, count = job->h.count, j = thread_index() % PANEL;
    scalar held[MAX(SLOTS, 1)];
    reflector own = {0};
    UNROLLED_FOR (int s = 0; s < SLOTS; s++)
        held[s] = j < count && row_of(s) < rows ? *at(a, row_of(s), j) : scalar_of(0);
    ROLLED_FOR (int k = 0; k < count; k++) {
        const view v = SLOTS ? make_view(shared_column(), 1, 0) : from(a, 0, k);
        if (j == k)
            UNROLLED_FOR (int s = 0; s < SLOTS; s++) *at(v, row_of(s), 0) = held[s];
        barrier();
        const reflector h = make_reflector(from(v, k, 0), rows - k);
        const bool follows = j > k && j < count;
        scalar sums[RUN] = {0};
        if (j == k) own = h;
        if (follows)
            FOR_EACH_SLOT (s, rows) {
                scalar *sum = sums + (SLOTS ? s % RUN : 0);
                *sum = plus_inner(*sum, reflector_entry(v, k, s), SLOTS ? held[s] : *at(a, row_of(s), j));
            }
        const scalar weight = multiplied(conjugated(h.tau),
                                         column_sum(added(added(sums[0], sums[1]), added(sums[2], sums[3]))));
        if (follows)
            FOR_EACH_SLOT (s, rows) {
                scalar *entry = SLOTS ? held + s : at(a, row_of(s), j);
                *entry = minus_product(*entry, reflector_entry(v, k, s), weight);
            }
        barrier();
    }
    if (j >= count) return;
    UNROLLED_FOR (int s = 0; s < SLOTS; s++)
        if (row_of(s) < rows && row_of(s) != j)
            *at(a, row_of(s), j) = row_of(s) > j ? divided(held[s], own.by) : held[s];
    if (thread_index() < PANEL) {
        *at(a, j, j) = from_real(own.beta);
        *at(view_of(batch, &job->h.tau, job->part.first + block), j, 0) = own.tau;
    }
}

ENTRY(run, qr_panel)
