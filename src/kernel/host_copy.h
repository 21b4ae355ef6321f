/* One matrix at a time on the CPU, at the speed of its vectors. */
#pragma once
#include "kernel/simd.h"
#include "kernel/view.h"

enum { SQUARE = LANES / PARTS };

INLINE void copy_transposed_square(view target, view source) {
    vector v[SQUARE];
    UNROLLED_FOR (int i = 0; i < SQUARE; i++) v[i] = load_first((number *)at(source, i, 0), LANES);
    transpose_vectors(v, PARTS, true);
    UNROLLED_FOR (int j = 0; j < SQUARE; j++) store_first((number *)at(target, 0, j), v[j], LANES);
}

typedef enum { INTO_SCRATCH, OUT_OF_SCRATCH } direction;

/* Between a caller's matrix, which may be far away in memory and so is crossed in its own
   order, and scratch. */
INLINE void move_matrix(direction way, view far, view near, i64 rows, i64 columns) {
    if (columns == 1 || (rows > 1 && far.row_step == 1)) {
        const i64 lines = columns;
        columns = rows;
        rows = lines;
        far = transposed(far);
        near = transposed(near);
    }
    const view target = way == INTO_SCRATCH ? near : far, source = way == INTO_SCRATCH ? far : near;
    if (far.column_step == 1 && near.column_step == 1) {
        for (i64 i = 0; i < rows; i++) memcpy(at(target, i, 0), at(source, i, 0), columns * sizeof(scalar));
    } else if (far.column_step == 1 && near.row_step == 1 && MIN(rows, columns) >= SQUARE) {
        /* The last squares step back over their neighbours, to stay inside. */
        for (i64 top = 0; top < rows; top += SQUARE)
            for (i64 left = 0; left < columns; left += SQUARE) {
                const i64 i = MIN(top, rows - SQUARE), j = MIN(left, columns - SQUARE);
                UNROLLED_FOR (int e = 0; e < SQUARE; e++)
                    __builtin_prefetch(at(far, MIN(i + SQUARE, rows - SQUARE) + e, j), 0, 2);
                if (way == INTO_SCRATCH)
                    copy_transposed_square(from(near, i, j), from(far, i, j));
                else
                    copy_transposed_square(transposed(from(far, i, j)), transposed(from(near, i, j)));
            }
    } else {
        for (i64 i = 0; i < rows; i++)
            for (i64 j = 0; j < columns; j++) *at(target, i, j) = *at(source, i, j);
    }
}

static void copy_in(view near, view far, i64 rows, i64 columns) {
    move_matrix(INTO_SCRATCH, far, near, rows, columns);
}
static void copy_out(view far, view near, i64 rows, i64 columns) {
    move_matrix(OUT_OF_SCRATCH, far, near, rows, columns);
}

/* Whether any of `count` adjacent elements is a NaN or an Inf. */
INLINE bool has_non_finite(const scalar *elements, i64 count) {
    const number *numbers = (const number *)elements;
    bits_vector seen = {0};
    i64 e = 0;
    for (; e + LANES <= count * PARTS; e += LANES) seen |= (bits_vector)(load_first(numbers + e, LANES) * 0);
    if (e < count * PARTS) seen |= (bits_vector)(load_first(numbers + e, (int)(count * PARTS - e)) * 0);
    return any_set((seen & ALL_BUT_SIGN) != 0);
}
