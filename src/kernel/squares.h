/* A square of one matrix in a CPU's vectors: LANES scalars, each a row whose lanes are its columns. */
#pragma once
#include "kernel/operand.h"
#include "kernel/scalar.h"

/* Where a square is in memory, with steps in bytes. Only `rows` and `columns` of it exist. */
typedef struct {
    char *data;
    i64 row_step, column_step;
    int rows, columns;
} window;

/* From (top, left) of a matrix of `array` that ends before (bottom, right). */
INLINE window window_at(char *matrix, const operand *array, i64 top, i64 left, i64 bottom, i64 right) {
    const window w = {matrix + top * array->row_step + left * array->column_step, array->row_step,
                      array->column_step, (int)MIN(bottom - top, LANES), (int)MIN(right - left, LANES)};
    return w;
}

INLINE window transposed_window(window w) {
    const window result = {w.data, w.column_step, w.row_step, w.columns, w.rows};
    return result;
}

INLINE bool runs_down(window w) { return w.row_step == ELEMENT_BYTES && w.column_step != ELEMENT_BYTES; }

INLINE integer lane_numbers(void) { return (integer){EACH_LANE(LANE_NUMBER, 0)}; }

/* One lane's value in all lanes. */
INLINE scalar spread_lane(const scalar *z, int lane) {
    const number *numbers = (const number *)z;
    return make_scalar(real_of(numbers[lane]), real_of(numbers[(PARTS - 1) * LANES + lane]));
}

/* `to` may be `source`. */
static __attribute__((noinline)) void transpose_square(scalar *to, const scalar *source) {
    for (int part = 0; part < PARTS; part++) {
        vector v[LANES];
        UNROLLED_FOR (int i = 0; i < LANES; i++) v[i] = ((const real *)(source + i))[part];
        transpose_vectors(v, 1, true);
        UNROLLED_FOR (int i = 0; i < LANES; i++) ((real *)(to + i))[part] = v[i];
    }
}

#define EVERY_OTHER(i, first) (2 * (i) + (first))
#define BY_TURNS(i, half) ((i) % 2 * LANES + (i) / 2 + (half) * (LANES / 2))

/* Lanes from `count` on get zeros. */
INLINE scalar load_row(const char *source, i64 step, int count) {
    vector v[2] = {0};
    if (step == ELEMENT_BYTES) {
        v[0] = load_first((const number *)source, MIN(count * PARTS, LANES));
        if (count * PARTS > LANES) v[1] = load_first((const number *)source + LANES, count * PARTS - LANES);
    } else {
        vector gathered[2] = {0};
        for (int j = 0; j < count; j++)
            memcpy((char *)gathered + j * ELEMENT_BYTES, source + j * step, ELEMENT_BYTES);
        v[0] = gathered[0];
        v[1] = gathered[1];
    }
    return make_scalar(IS_COMPLEX ? SHUFFLE(v[0], v[1], EACH_LANE(EVERY_OTHER, 0)) : v[0],
                       SHUFFLE(v[0], v[1], EACH_LANE(EVERY_OTHER, 1)));
}

/* Lanes `first` to `end` - 1. */
INLINE void store_row(char *target, i64 step, scalar z, int first, int end) {
    const vector re = real_part(z), im = imaginary_part(z);
    const vector low = IS_COMPLEX ? SHUFFLE(re, im, EACH_LANE(BY_TURNS, 0)) : re;
    const vector high = SHUFFLE(re, im, EACH_LANE(BY_TURNS, 1));
    if (step == ELEMENT_BYTES && first == 0) {
        store_first((number *)target, low, MIN(end * PARTS, LANES));
        if (end * PARTS > LANES) store_first((number *)target + LANES, high, end * PARTS - LANES);
    } else {
        const vector v[2] = {low, high};
        for (int j = first; j < end; j++)
            memcpy(target + j * step, (const char *)v + j * ELEMENT_BYTES, ELEMENT_BYTES);
    }
}

/* What does not exist becomes zero. */
INLINE void load_square(scalar *square, window w) {
    const window lines = runs_down(w) ? transposed_window(w) : w;
    if (lines.column_step == ELEMENT_BYTES && w.rows == LANES && w.columns == LANES)
        UNROLLED_FOR (int i = 0; i < LANES; i++)
            square[i] = load_row(lines.data + i * lines.row_step, ELEMENT_BYTES, LANES);
    else
        for (int i = 0; i < LANES; i++)
            square[i] = i < lines.rows
                            ? load_row(lines.data + i * lines.row_step, lines.column_step, lines.columns)
                            : scalar_of(0);
    if (runs_down(w)) transpose_square(square, square);
}

/* With `lower`, nothing above the square's diagonal is written. As a call, copying `w` would wait for all
   earlier stores. */
INLINE void store_square(window w, const scalar *square, bool lower) {
    scalar columns[LANES];
    const bool down = runs_down(w);
    if (down) {
        transpose_square(columns, square);
        square = columns;
        w = transposed_window(w);
    }
    if (w.column_step == ELEMENT_BYTES && w.rows == LANES && w.columns == LANES && !lower)
        UNROLLED_FOR (int i = 0; i < LANES; i++)
            store_row(w.data + i * w.row_step, ELEMENT_BYTES, square[i], 0, LANES);
    else
        for (int i = 0; i < w.rows; i++)
            store_row(w.data + i * w.row_step, w.column_step, square[i], lower && down ? i : 0,
                      lower && !down ? i + 1 : w.columns);
}
