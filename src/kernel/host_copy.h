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

/* The matrices do not overlap. */
static void copy_matrix(view target, view source, i64 rows, i64 columns) {
    if (columns == 1 || (rows > 1 && source.row_step == 1)) {
        const i64 lines = columns;
        columns = rows;
        rows = lines;
        target = transposed(target);
        source = transposed(source);
    }
    if (source.column_step == 1 && target.column_step == 1) {
        for (i64 i = 0; i < rows; i++) memcpy(at(target, i, 0), at(source, i, 0), columns * sizeof(scalar));
    } else if (source.column_step == 1 && target.row_step == 1 && MIN(rows, columns) >= SQUARE) {
        /* The last squares step back over their neighbours, to stay inside. */
        for (i64 top = 0; top < rows; top += SQUARE)
            for (i64 left = 0; left < columns; left += SQUARE) {
                const i64 i = MIN(top, rows - SQUARE), j = MIN(left, columns - SQUARE);
                copy_transposed_square(from(target, i, j), from(source, i, j));
            }
    } else {
        for (i64 i = 0; i < rows; i++)
            for (i64 j = 0; j < columns; j++) *at(target, i, j) = *at(source, i, j);
    }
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
