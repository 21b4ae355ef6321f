/* GPU kernel: a block has some columns of a sign_job, and a thread every SIGN_SLICES-th row of one. */
#include "blocked/ends_job.h"
#include "blocked/picked.h"
#include "eigh/phase.h"
#include "kernel/simt.h"

/* Only the thread that holds the leader gets its row, within the slice. */
INLINE leader shared_leader(view x, int length, int column, int slice) {
    scalar *entries = (scalar *)shared_memory();
    real *squares = (real *)(entries + SIGN_COLUMNS);
    int *rows = (int *)(squares + THREADS);
    squares[slice * SIGN_COLUMNS + column] = length ? largest_square(x, length) : 0;
    barrier();
    real largest = 0;
    UNROLLED_FOR (int s = 0; s < SIGN_SLICES; s++)
        largest = larger(largest, squares[s * SIGN_COLUMNS + column]);
    leader own = {MOST_ROWS, scalar_nan()};
    if (length) own = leader_of(x, length, largest);
    const int row = own.row < length ? own.row * SIGN_SLICES + slice : MOST_ROWS + slice;
    rows[slice * SIGN_COLUMNS + column] = row;
    barrier();
    int first = row;
    UNROLLED_FOR (int s = 0; s < SIGN_SLICES; s++) first = MIN(first, rows[s * SIGN_COLUMNS + column]);
    if (row == first) entries[column] = own.entry;
    barrier();
    const leader shared = {row == first ? own.row : MOST_ROWS, entries[column]};
    return shared;
}

INLINE void run(const sign_job *job, i64 block) {
    const i64 across = CEIL_DIV(job->columns, SIGN_COLUMNS), index = job->part.first + block / across;
    const view z = view_of(&job->part.batch, &job->vectors, index);
    const int column = lies_by_columns(z) ? thread_index() / SIGN_SLICES : thread_index() % SIGN_COLUMNS;
    const int slice = lies_by_columns(z) ? thread_index() % SIGN_SLICES : thread_index() / SIGN_COLUMNS;
    const int j = (int)(block % across) * SIGN_COLUMNS + column;
    const int length = j < job->columns ? CEIL_DIV(job->rows - slice, SIGN_SLICES) : 0;
    const view x = make_view(length ? at(z, slice, j) : z.data, z.row_step * SIGN_SLICES, 0);
    const bool follows = job->follows && j < job->paired;
    leader first = shared_leader(x, follows ? 0 : length, column, slice);
    if (j < job->paired) {
        scalar *kept = at(view_of(&job->part.batch, &job->leaders, index), j, 0);
        if (follows)
            first = opposite_of(*kept);
        else if (slice == 0)
            *kept = first.entry;
    }
    follow(x, length, first);
}

ENTRY(run, sign_job)
