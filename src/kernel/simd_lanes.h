/* The lane regime on a CPU: a SIMD lane holds a matrix. thread_lanes.h has the same names for GPUs. */
#pragma once
#include "kernel/prefetch.h"
#include "kernel/view.h"

/* A block of results that stays in registers, beside a row of one factor and an element of the other. */
enum { BLOCK_ROWS = 4, BLOCK_COLUMNS = VECTOR_REGISTERS / 8 / PARTS };

INLINE int working_width(int chunk, int present) { return (void)chunk, present; }

typedef enum { INTO_LANES, OUT_OF_LANES } direction;

/* Where each lane's matrix starts. Lanes past the group's end repeat its last matrix. */
typedef struct {
    char *start[LANES];
} places;

INLINE places places_of(group g, const operand *array) {
    places p;
    if (g.batch->dims == 1 && g.count == LANES)
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            p.start[lane] = array->data + (g.first + lane) * array->batch_step[0];
    else
        for (int lane = 0; lane < LANES; lane++)
            p.start[lane] = matrix_at(g.batch, array, g.first + MIN(lane, g.count - 1));
    return p;
}

/* Transposes `count` numbers of each matrix into as many vectors, or back. `most` is a constant bound. */
INLINE void move_square(direction way, const places *p, i64 offset, scalar *held, i64 step, int count,
                        int most) {
    vector v[LANES];
    if (way == INTO_LANES) {
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            v[lane] = load_first((number *)(p->start[lane] + offset), count);
        transpose_vectors(v, 1, true);
        UNROLLED_FOR (int e = 0; e < most; e++)
            if (e < count) ((real *)(held + e / PARTS * step))[e % PARTS] = v[e];
    } else {
        UNROLLED_FOR (int e = 0; e < LANES; e++)
            v[e] = e >= most ? v[e % most] : ((real *)(held + MIN(e, count - 1) / PARTS * step))[e % PARTS];
        transpose_vectors(v, 1, false);
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            store_first((number *)(p->start[lane] + offset), v[lane], count);
    }
}

/* `length` adjacent elements of each matrix, to or from held[0], held[step], ... `ahead` may be nullptr. */
INLINE void move_run(direction way, const places *p, i64 offset, scalar *held, i64 step, i64 length,
                     prefetcher *ahead) {
    i64 count = length * PARTS;
    for (; count >= LANES; count -= LANES, offset += VECTOR_BYTES, held += LANES / PARTS * step) {
        if (ahead) prefetch_for_square(ahead);
        move_square(way, p, offset, held, step, LANES, LANES);
    }
    if (ahead && count > 0) prefetch_for_square(ahead);
    if (count > LANES / 2)
        move_square(way, p, offset, held, step, (int)count, LANES);
    else if (count > LANES / 4)
        move_square(way, p, offset, held, step, (int)count, LANES / 2);
    else if (count > 0)
        move_square(way, p, offset, held, step, (int)count, MAX(LANES / 4, 1));
}

INLINE void move_element(direction way, const places *p, i64 offset, real *held, int parts) {
    for (int lane = 0; lane < LANES; lane++)
        for (int part = 0; part < parts; part++) {
            number *element = (number *)(p->start[lane] + offset) + part;
            if (way == INTO_LANES)
                held[part][lane] = *element;
            else
                *element = held[part][lane];
        }
}

/* Goes along whichever of rows and columns is contiguous in memory, in runs as long as both sides allow. */
INLINE void move_matrices(direction way, group g, const operand *array, view held, int rows, int columns,
                          i64 first, prefetcher *ahead) {
    const places p = places_of(g, array);
    const bool down = columns == 1 || (rows > 1 && array->row_step == ELEMENT_BYTES);
    const view lines = down ? transposed(held) : held;
    const i64 line_step = down ? array->column_step : array->row_step;
    const i64 element_step = down ? array->row_step : array->column_step;
    i64 count = down ? columns : rows, length = down ? rows : columns;
    if (line_step == length * element_step && lines.row_step == length * lines.column_step) {
        length *= count;
        count = 1;
    }
    for (i64 line = 0; line < count; line++) {
        const i64 offset = first * array->column_step + line * line_step;
        if (element_step == ELEMENT_BYTES)
            move_run(way, &p, offset, at(lines, line, 0), lines.column_step, length, ahead);
        else
            for (i64 e = 0; e < length; e++)
                move_element(way, &p, offset + e * element_step, (real *)at(lines, line, e), PARTS);
    }
}

static __attribute__((noinline)) void load_paced(group g, const operand *array, view to, int rows,
                                                 int columns, i64 first, prefetcher *ahead) {
    move_matrices(INTO_LANES, g, array, to, rows, columns, first, ahead);
}

static __attribute__((noinline)) void store_paced(group g, const operand *array, view source, int rows,
                                                  int columns, i64 first, prefetcher *ahead) {
    move_matrices(OUT_OF_LANES, g, array, source, rows, columns, first, ahead);
}

INLINE void load_columns(group g, const operand *array, int layout, view to, int rows, int width, i64 first,
                         int present) {
    (void)layout, (void)width;
    load_paced(g, array, to, rows, present, first, nullptr);
}

INLINE void store_columns(group g, const operand *array, int layout, view source, int rows, int width,
                          i64 first, int present) {
    (void)layout, (void)width;
    store_paced(g, array, source, rows, present, first, nullptr);
}

INLINE void load_integers(group g, const operand *array, int layout, integer *to, int length) {
    (void)layout;
    const places p = places_of(g, array);
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < length; i++) to[i][lane] = *(int *)(p.start[lane] + i * array->row_step);
}

INLINE void store_integers(group g, const operand *array, int layout, const integer *source, int length) {
    (void)layout;
    const places p = places_of(g, array);
    const i64 step = array->row_step;
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < length; i++) *(int *)(p.start[lane] + i * step) = (int)source[i][lane];
}

INLINE void store_reals(group g, const operand *array, int layout, const real *source, int length) {
    (void)layout;
    const places p = places_of(g, array);
    const int adjacent = array->row_step == NUMBER_BYTES ? length / PARTS : 0; /* counted as scalars */
    move_run(OUT_OF_LANES, &p, 0, (scalar *)source, 1, adjacent, nullptr);
    for (int i = adjacent * PARTS; i < length; i++)
        move_element(OUT_OF_LANES, &p, i * array->row_step, (real *)source + i, 1);
}

INLINE void store_integer(group g, const operand *array, integer value) {
    store_integers(g, array, 0, &value, 1);
}

INLINE void store_real(group g, const operand *array, real value) {
    const places p = places_of(g, array);
    move_element(OUT_OF_LANES, &p, 0, &value, 1);
}

INLINE void store_scalar(group g, const operand *array, scalar value) {
    const places p = places_of(g, array);
    move_element(OUT_OF_LANES, &p, 0, (real *)&value, PARTS);
}
