/* GPU kernel: a block has a square of a copy_job, and reads and writes it each in its own order. */
#include "blocked/picked.h"
#include "kernel/simt.h"

enum { SIDE = COPY_SIDE(ELEMENT_BYTES) };

INLINE void run(const copy_job *job, i64 block) {
    const batch_shape *batch = &job->part.batch;
    const i64 across = CEIL_DIV(job->columns, SIDE), down = CEIL_DIV(job->rows, SIDE);
    const i64 index = job->part.first + block / across / down;
    const i64 top = block / across % down * SIDE, left = block % across * SIDE;
    const int rows = (int)MIN(job->rows - top, SIDE), columns = (int)MIN(job->columns - left, SIDE);
    const view source = view_of(batch, &job->from, index);
    const picked to = picked_from(picked_of(batch, &job->to, index), top, left);
    if (top != left && (region_of(top, left) & job->regions) && job->in_place) return;
    const int place = thread_index() % SIDE;
    scalar *square = (scalar *)shared_memory();
    FOR_BY_4 (int line = thread_index() / SIDE; line < SIDE; line += THREADS / SIDE) {
        const int i = lies_by_columns(source) ? place : line, j = lies_by_columns(source) ? line : place;
        const int region = region_of(top + i, left + j);
        if (i < rows && j < columns && (region & job->regions))
            fetch_unit((char *)(square + i * (SIDE + 1) + j), (const char *)at(source, top + i, left + j),
                       ELEMENT_BYTES);
        else
            square[i * (SIDE + 1) + j] = one_if(region == DIAGONAL && !(job->regions & NO_ONES));
    }
    await_fetches();
    FOR_BY_4 (int line = thread_index() / SIDE; line < SIDE; line += THREADS / SIDE) {
        const int i = lies_by_columns(to.entries) ? place : line,
                  j = lies_by_columns(to.entries) ? line : place;
        if (i < rows && j < columns)
            *picked_at(to, i, j) = as_read(square[i * (SIDE + 1) + j], top + i, left + j, job->regions);
    }
}

ENTRY(run, copy_job)
