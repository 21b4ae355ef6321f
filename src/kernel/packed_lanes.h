/* The lane regime on a CPU for small fixed sizes, whole groups and packed operands, where a group is a short
   run of whole vectors. thread_lanes.h and simd_lanes.h have the same names. */
#pragma once
#include "kernel/view.h"

enum { BLOCK_ROWS = 1, BLOCK_COLUMNS = 1 };
enum { MOST_VECTORS = MOST_FIXED_SIZE * MOST_FIXED_SIZE * PARTS };

INLINE int working_width(int chunk, int present) { return (void)present, chunk; }

/* `halves` has a bit for each of two vectors: set to take its upper half or odd lanes. */
#define ZIPPED(i, halves) ((i) % 2 * LANES + (i) / 2 + ((halves) >> (i) % 2) % 2 * (LANES / 2))
#define UNZIPPED(i, halves) (2 * (i) + ((halves) >> (i) / (LANES / 2)) % 2)
#define SHUFFLED(rule, a, b, halves)                                                                         \
    ((halves) == 0   ? SHUFFLE(a, b, EACH_LANE(rule, 0))                                                     \
     : (halves) == 1 ? SHUFFLE(a, b, EACH_LANE(rule, 1))                                                     \
     : (halves) == 2 ? SHUFFLE(a, b, EACH_LANE(rule, 2))                                                     \
                     : SHUFFLE(a, b, EACH_LANE(rule, 3)))

/* A perfect shuffle of the N numbers in `count` vectors moves number i to 2 i mod (N - 1). This does that, or
   with `backwards` undoes it, until i has been multiplied or divided by `factor`, a power of two. */
INLINE void riffle(vector *v, int count, int factor, bool backwards) {
    UNROLLED_FOR (int round = 1; round < factor; round *= 2) {
        vector next[MOST_VECTORS];
        UNROLLED_FOR (int j = 0; j < count; j++)
            next[j] = backwards ? SHUFFLED(UNZIPPED, v[2 * j % count], v[(2 * j + 1) % count],
                                           2 * j / count + (2 * j + 1) / count * 2)
                                : SHUFFLED(ZIPPED, v[j / 2], v[(count + j) / 2], j % 2 + (count + j) % 2 * 2);
        UNROLLED_FOR (int j = 0; j < count; j++) v[j] = next[j];
    }
}

/* From matrix after matrix to element after element, or back. That multiplies i by LANES mod (N - 1), which
   is also dividing it by `count`. */
INLINE void regroup(vector *v, int count, bool into_lanes) {
    if (count % LANES == 0) {
        vector next[MOST_VECTORS];
        UNROLLED_FOR (int square = 0; square < count / LANES; square++) {
            vector rows[LANES];
            UNROLLED_FOR (int i = 0; i < LANES; i++)
                rows[i] = v[into_lanes ? i * (count / LANES) + square : square * LANES + i];
            transpose_vectors(rows, 1, into_lanes);
            UNROLLED_FOR (int i = 0; i < LANES; i++)
                next[into_lanes ? square * LANES + i : i * (count / LANES) + square] = rows[i];
        }
        UNROLLED_FOR (int j = 0; j < count; j++) v[j] = next[j];
    } else if (LANES % count == 0) {
        riffle(v, count, count, into_lanes);
    } else {
        riffle(v, count, LANES, !into_lanes);
    }
}

INLINE void load_vectors(group g, const operand *array, vector *v, int count) {
    const number *source = (const number *)array->data + g.first * count;
    UNROLLED_FOR (int j = 0; j < count; j++) v[j] = load_first(source + j * LANES, LANES);
    regroup(v, count, true);
}

INLINE void store_vectors(group g, const operand *array, vector *v, int count) {
    number *target = (number *)array->data + g.first * count;
    regroup(v, count, false);
    UNROLLED_FOR (int j = 0; j < count; j++) store_first(target + j * LANES, v[j], LANES);
}

/* Puts `held` in the order of memory, or takes it from there. */
INLINE void arrange(vector *v, view held, int rows, int columns, bool into_lanes) {
    UNROLLED_FOR (int e = 0; e < rows * columns; e++) {
        scalar *element = at(held, e / columns, e % columns);
        if (into_lanes) {
            *element = make_scalar(v[e * PARTS], v[e * PARTS + PARTS - 1]);
        } else {
            v[e * PARTS + PARTS - 1] = imaginary_part(*element);
            v[e * PARTS] = real_part(*element);
        }
    }
}

INLINE void arrange_by(int layout, vector *v, view held, int rows, int columns, bool into_lanes) {
    if (columns > 1 && (layout & COLUMN_MAJOR))
        arrange(v, transposed(held), columns, rows, into_lanes);
    else
        arrange(v, held, rows, columns, into_lanes);
}

INLINE void load_columns(group g, const operand *array, int layout, view to, int rows, int width, i64 first,
                         int present) {
    (void)first, (void)present;
    vector v[MOST_VECTORS];
    load_vectors(g, array, v, rows * width * PARTS);
    arrange_by(layout, v, to, rows, width, true);
}

INLINE void store_columns(group g, const operand *array, int layout, view source, int rows, int width,
                          i64 first, int present) {
    (void)first, (void)present;
    vector v[MOST_VECTORS];
    arrange_by(layout, v, source, rows, width, false);
    store_vectors(g, array, v, rows * width * PARTS);
}

INLINE void load_integers(group g, const operand *array, int layout, integer *to, int length) {
    (void)layout;
    vector v[MOST_VECTORS];
    UNROLLED_FOR (int j = 0; j < length; j++)
        v[j] = (vector)load_ints((const int *)array->data + g.first * length + j * LANES);
    regroup(v, length, true);
    UNROLLED_FOR (int j = 0; j < length; j++) to[j] = (integer)v[j];
}

INLINE void store_integers(group g, const operand *array, int layout, const integer *source, int length) {
    (void)layout;
    int *target = (int *)array->data + g.first * length;
    vector v[MOST_VECTORS];
    UNROLLED_FOR (int j = 0; j < length; j++) v[j] = (vector)source[j];
    regroup(v, length, false);
    UNROLLED_FOR (int j = 0; j < length; j++) store_ints(target + j * LANES, (integer)v[j]);
}

INLINE void store_reals(group g, const operand *array, int layout, const real *source, int length) {
    (void)layout;
    vector v[MOST_VECTORS];
    UNROLLED_FOR (int j = 0; j < length; j++) v[j] = source[j];
    store_vectors(g, array, v, length);
}

INLINE void store_integer(group g, const operand *array, integer value) {
    store_integers(g, array, 0, &value, 1);
}
INLINE void store_real(group g, const operand *array, real value) { store_vectors(g, array, &value, 1); }
INLINE void store_scalar(group g, const operand *array, scalar value) {
    store_columns(g, array, 0, make_view(&value, 1, 1), 1, 1, 0, 1);
}
