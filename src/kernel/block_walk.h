/* A block's threads walking over every element of a matrix of any size, row by row, without dividing. */
#pragma once
#include "kernel/simt.h"

typedef struct {
    i64 row, column, rows, columns;
    int row_stride, column_stride;
} walk;

/* For one of a team's `threads` threads. */
INLINE walk start_team_walk(i64 rows, i64 columns, int thread, int threads) {
    const int across = (int)MIN(MAX(columns, 1), threads + 1);
    const walk w = {thread / across, thread % across,  columns ? rows : 0,
                    columns,         threads / across, threads % across};
    return w;
}

INLINE walk start_walk(i64 rows, i64 columns) {
    return start_team_walk(rows, columns, thread_index(), THREADS);
}

INLINE bool walking(walk w) { return w.row < w.rows; }

INLINE walk advanced(walk w) {
    w.column += w.column_stride;
    w.row += w.row_stride + (w.column >= w.columns);
    w.column -= w.column >= w.columns ? w.columns : 0;
    return w;
}
