/* CPU kernel: a SIMD lane holds a matrix, in scratch that stays in cache. */
#define SIMD_LANES
#include "syrk/cpu.h"
#include "syrk/lane.h"

static_assert((int)BLOCK_ROWS <= JUNK_ROWS && (int)BLOCK_COLUMNS <= JUNK_ROWS, "blocks stay in scratch");

/* In the operand's order, so that a whole matrix moves as one run. */
INLINE view held_as(int layout, scalar *data, int rows, int columns) {
    return layout & COLUMN_MAJOR ? make_view(data, 1, rows) : make_view(data, columns, 1);
}

void CPU_KERNEL(syrk_lanes)(const void *work, i64 first, i64 count, void *scratch) {
    const syrk_job job = *(const syrk_job *)work; /* a copy, which no store can be thought to change */
    const syrk_form form = job.form;
    const lane_memory memory = lane_memory_of(&job);
    scalar *held = scratch;
    const holding h = {held_as(form.a_layout, held, job.n, form.depth),
                       held_as(form.c_layout, held + memory.c_at, job.n, job.n),
                       held_as(form.result_layout, held + memory.sums_at, job.n, job.n)};
    memset(held, 0, memory.c_at * sizeof(scalar)); /* junk could be subnormal, and slow */
    prefetcher ahead = {0};
    for (i64 done = 0; done < count; done += LANES) {
        const group g = {&job.batch, first + done, (int)MIN(LANES, count - done)};
        run_lanes(&job, form, g, h, job.n, job.k, &ahead);
    }
}
