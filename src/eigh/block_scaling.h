/* A block reads a Hermitian matrix of any size. Shared memory starts with a real for each warp. */
#pragma once
#include "eigh/entries.h"
#include "kernel/block_reduce.h"
#include "kernel/block_walk.h"

typedef struct {
    real largest, up; /* the largest part of an entry after scaling, and what undoes that, or NaN */
} measures;

/* Fills both triangles of `a`. Ends with a barrier. */
INLINE measures take_scaled(const eigh_job *job, i64 index, view a, int n) {
    const view source = view_of(&job->batch, &job->a, index);
    real largest = 0, probe = 0;
    ROLLED_FOR (walk w = start_walk(n, n); walking(w); w = advanced(w)) {
        if (w.row < w.column) continue;
        const scalar entry = hermitian_entry(source, w.row, w.column, w.row > w.column, false);
        largest = larger(largest, largest_part(entry));
        probe = probed(probe, entry);
    }
    const bool non_finite = barrier_any(saw_non_finite(probe));
    largest = block_largest(largest, (real *)shared_memory());
    const scaling by = scaling_for(largest);
    ROLLED_FOR (walk w = start_walk(n, n); walking(w); w = advanced(w)) {
        const scalar entry = hermitian_entry(source, w.column, w.row, w.column > w.row, w.column < w.row);
        *at(a, w.column, w.row) = non_finite ? scalar_of(0) : as_meant(job, entry, by.down);
    }
    barrier();
    const measures m = {largest * by.down, non_finite ? real_nan() : by.up};
    return m;
}
