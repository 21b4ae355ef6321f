/* One matrix at a time on the CPU, at the speed of its vectors. */
#pragma once
#include "kernel/simd.h"
#include "kernel/view.h"

enum { SQUARE = LANES / PARTS };

/* A trace has a bit set, other than a sign, once it has seen a NaN or an Inf. */
INLINE bits_vector trace_of(vector v) { return (bits_vector)(v * 0); }
INLINE bool shows_non_finite(bits_vector trace) { return any_set((trace & ALL_BUT_SIGN) != 0); }

INLINE bits_vector trace_run(const scalar *elements, i64 count) {
    const number *numbers = (const number *)elements;
    bits_vector trace = {0};
    i64 e = 0;
    for (; e + LANES <= count * PARTS; e += LANES) trace |= trace_of(load_first(numbers + e, LANES));
    if (e < count * PARTS) trace |= trace_of(load_first(numbers + e, (int)(count * PARTS - e)));
    return trace;
}

INLINE bits_vector copy_transposed_square(view target, view source) {
    vector v[SQUARE];
    bits_vector trace = {0};
    UNROLLED_FOR (int i = 0; i < SQUARE; i++) {
        v[i] = load_first((number *)at(source, i, 0), LANES);
        trace |= trace_of(v[i]);
    }
    transpose_vectors(v, PARTS, true);
    UNROLLED_FOR (int j = 0; j < SQUARE; j++) store_first((number *)at(target, 0, j), v[j], LANES);
    return trace;
}

typedef enum { INTO_SCRATCH, OUT_OF_SCRATCH } direction;

/* Between scratch and a caller's matrix, which may be far away in memory and so is crossed in its own order.
 */
INLINE bits_vector move_matrix(direction way, view far, view near, i64 rows, i64 columns) {
    if (columns == 1 || (rows > 1 && far.row_step == 1)) {
        const i64 lines = columns;
        columns = rows;
        rows = lines;
        far = transposed(far);
        near = transposed(near);
    }
    const view target = way == INTO_SCRATCH ? near : far, source = way == INTO_SCRATCH ? far : near;
    bits_vector trace = {0};
    if (far.column_step == 1 && near.column_step == 1) {
        for (i64 i = 0; i < rows; i++) {
            memcpy(at(target, i, 0), at(source, i, 0), columns * sizeof(scalar));
            trace |= trace_run(at(near, i, 0), columns);
        }
    } else if (far.column_step == 1 && near.row_step == 1 && MIN(rows, columns) >= SQUARE) {
        /* The last squares step back over their neighbours, to stay inside. */
        for (i64 top = 0; top < rows; top += SQUARE)
            for (i64 left = 0; left < columns; left += SQUARE) {
                const i64 i = MIN(top, rows - SQUARE), j = MIN(left, columns - SQUARE);
                const view own = from(far, i, j), next = from(far, MIN(i + SQUARE, rows - SQUARE), j);
                UNROLLED_FOR (int e = 0; e < SQUARE; e++) __builtin_prefetch(at(next, e, 0), 0, 2);
                trace |= way == INTO_SCRATCH
                             ? copy_transposed_square(from(near, i, j), own)
                             : copy_transposed_square(transposed(own), transposed(from(near, i, j)));
            }
    } else {
        /* In bands of rows, which are then whole lines of the cache if scratch runs the other way. */
        enum { BAND = 64 / ELEMENT_BYTES };
        i64 top = 0;
        for (; near.row_step == 1 && top + BAND <= rows; top += BAND)
            for (i64 j = 0; j < columns; j++)
                UNROLLED_FOR (int i = 0; i < BAND; i++) *at(target, top + i, j) = *at(source, top + i, j);
        for (i64 i = top; i < rows; i++)
            for (i64 j = 0; j < columns; j++) *at(target, i, j) = *at(source, i, j);
        const bool down = near.row_step == 1;
        for (i64 line = 0; way == INTO_SCRATCH && line < (down ? columns : rows); line++)
            trace |= down ? trace_run(at(near, 0, line), rows) : trace_run(at(near, line, 0), columns);
    }
    return trace;
}

/* Tells whether the matrix has a NaN or an Inf anywhere. */
static bool copy_in(view near, view far, i64 rows, i64 columns) {
    return shows_non_finite(move_matrix(INTO_SCRATCH, far, near, rows, columns));
}

enum { TRIANGLE_BAND = 64 }; /* rows that are copied together, up to the end of their diagonal block */

/* A lower triangle, and some of what is just above it. */
INLINE bool copy_in_lower(view near, view far, int n) {
    bool suspect = false;
    for (int top = 0; top < n; top += TRIANGLE_BAND) {
        const int end = MIN(top + TRIANGLE_BAND, n);
        suspect |= copy_in(from(near, top, 0), from(far, top, 0), end - top, end);
    }
    return suspect;
}

static void copy_out(view far, view near, i64 rows, i64 columns) {
    move_matrix(OUT_OF_SCRATCH, far, near, rows, columns);
}

/* Columns `first` to `end` - 1 of a column-major matrix become the identity's. */
INLINE void set_to_identity(view x, int rows, int first, int end) {
    for (int j = first; j < end; j++) {
        memset(at(x, 0, j), 0, rows * sizeof(scalar));
        *at(x, j, j) = scalar_of(1);
    }
}

INLINE void fill_with_nan(view x, i64 rows, i64 columns) {
    for (i64 i = 0; i < rows; i++)
        for (i64 j = 0; j < columns; j++) *at(x, i, j) = scalar_nan();
}

INLINE void copy_out_unless(bool failed, view far, view near, i64 rows, i64 columns) {
    if (failed)
        fill_with_nan(far, rows, columns);
    else
        copy_out(far, near, rows, columns);
}
