/* The CPU's syrk kernels, and the scratch that each needs, in scalars of a whole vector's lanes. */
#pragma once
#include "device/cpu.h"
#include "syrk/job.h"

/* The items of syrk_tiles are the tiles of one matrix after another. */
cpu_kernel CPU_BUILDS(syrk_lanes), CPU_BUILDS(syrk_tiles);

typedef struct {
    i64 c_at, sums_at, scalars;
} lane_memory;

enum { JUNK_ROWS = 4 };

INLINE lane_memory lane_memory_of(const syrk_job *job) {
    const i64 square = (i64)job->n * job->n;
    lane_memory m;
    m.c_at = (i64)(job->n + JUNK_ROWS) * job->form.depth;
    m.sums_at = m.c_at + (job->form.reads_c ? square : 0);
    m.scalars = m.sums_at + square;
    return m;
}

/* Panels of A for a tile's rows and its columns, each a strip for every `lanes` rows; then the sums. Those
   are kept for the whole tile only if A comes in several chunks. */
typedef struct {
    i64 strip_step, sums_step;
    i64 right_at, sums_at, scalars;
} tile_memory;

INLINE tile_memory tile_memory_of(const syrk_job *job, int lanes) {
    const i64 strips = job->tile / lanes;
    tile_memory m;
    m.strip_step = ROUND_UP(job->form.depth, lanes) + 1; /* odd, to spread over the cache's sets */
    m.sums_step = job->k > job->form.depth ? job->tile : 0;
    m.right_at = strips * m.strip_step;
    m.sums_at = job->n > job->tile ? 2 * m.right_at : m.right_at;
    m.scalars = m.sums_at + (strips - 1) * m.sums_step + job->tile;
    return m;
}
