/* Matrix products by a whole warp. Sums are held as 8×8 fragments, spread over the lanes as NVIDIA's float64
   matrix instructions have them; without those instructions each lane works out its own entries. */
#pragma once
#include "kernel/simt.h"
#include "kernel/view.h"

/* Where the float64 matrix unit is as fast as float32 arithmetic, it takes float32 too, and needs a fraction
   of the loads and instructions. The emulator follows both ways. */
#if IS_DOUBLE || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || (!defined(ON_GPU) && WARP == 32)
typedef double sum_number;
#define SUM_FMA fma
#define HAS_MATRIX_UNIT (__CUDA_ARCH__ >= 800)
#else
typedef float sum_number;
#define SUM_FMA fmaf
#define HAS_MATRIX_UNIT 0
#endif

enum { FRAGMENT = 8, OWN_ENTRIES = FRAGMENT * FRAGMENT / WARP, MOST_FRAGMENTS = 8 /* along a side */ };

typedef struct {
    sum_number part[PARTS][OWN_ENTRIES];
} fragment;

/* Where this lane's entries are in any fragment. */
INLINE int own_row(void) { return thread_index() % WARP * OWN_ENTRIES / FRAGMENT; }
INLINE int own_column(int entry) { return thread_index() * OWN_ENTRIES % FRAGMENT + entry; }

INLINE scalar own_entry(const fragment *f, int entry) {
    return make_scalar((real)f->part[0][entry], (real)f->part[PARTS - 1][entry]);
}

/* A step takes STEP_DEPTH columns of each factor. For each fragment a lane supplies, from column own_depth(),
   own_row() of the left factor and RIGHT_ENTRIES rows of the right one. */
#if HAS_MATRIX_UNIT
enum { STEP_DEPTH = 4, RIGHT_ENTRIES = 1 };
INLINE int right_row(int entry) { return (void)entry, own_row(); }

INLINE void add_to_one(sum_number *sum, sum_number a, const sum_number *b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sum[0]), "+d"(sum[1])
        : "d"(a), "d"(b[0]));
}
#else
enum { STEP_DEPTH = 1, RIGHT_ENTRIES = OWN_ENTRIES };
INLINE int right_row(int entry) { return own_column(entry); }

INLINE void add_to_one(sum_number *sum, sum_number a, const sum_number *b) {
    UNROLLED_FOR (int e = 0; e < OWN_ENTRIES; e++) sum[e] = SUM_FMA(a, b[e], sum[e]);
}
#endif

INLINE int own_depth(void) { return thread_index() % STEP_DEPTH; }

/* From sm_90 on, two fragments of a column take as long as one. That instruction does not compile unless the
   kernel is allowed 64 registers. */
INLINE void add_to_two(sum_number *upper, sum_number *lower, const sum_number *a, const sum_number *b) {
#if HAS_MATRIX_UNIT && __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a[0]), "d"(a[1]), "d"(b[0]));
#else
    add_to_one(upper, a[0], b);
    add_to_one(lower, a[1], b);
#endif
}

/* All constants. Sums are `rows` by `columns` fragments, row after row. */
typedef struct {
    int rows, columns;
    bool lower;     /* fragments above the diagonal are left alone */
    bool conjugate; /* of the right factor */
} product_form;

INLINE sum_number part_of(scalar z, int part) { return part ? imaginary_part(z) : real_part(z); }

/* Adds one real product to `part` of column j. */
INLINE void add_to_column(fragment *sums, product_form form, int j, int part, const sum_number *a,
                          const sum_number *b) {
    const int top = form.lower ? j : 0;
    UNROLLED_FOR (int i = form.rows - 1; i >= 0; i -= 2) {
        fragment *sum = sums + i * form.columns + j;
        if (i > top) add_to_two(sum[-form.columns].part[part], sum->part[part], a + i - 1, b);
        if (i == top) add_to_one(sum->part[part], a[i], b);
    }
}

/* Lanes whose column is not `present` supply zeros. */
INLINE void add_step(fragment *sums, product_form form, view a, view b, bool present) {
    sum_number left[PARTS][MOST_FRAGMENTS];
    UNROLLED_FOR (int i = 0; i < form.rows; i++) {
        const scalar z = present ? *at(a, i * FRAGMENT + own_row(), own_depth()) : scalar_of(0);
        UNROLLED_FOR (int p = 0; p < PARTS; p++) left[p][i] = part_of(z, p);
    }
    UNROLLED_FOR (int j = 0; j < form.columns; j++) {
        scalar z[RIGHT_ENTRIES];
        UNROLLED_FOR (int e = 0; e < RIGHT_ENTRIES; e++)
            z[e] = present ? *at(b, j * FRAGMENT + right_row(e), own_depth()) : scalar_of(0);
        /* Part p of the left factor times part q of the right one belongs to part p ^ q of the sum. */
        UNROLLED_FOR (int p = 0; p < PARTS; p++)
            UNROLLED_FOR (int q = 0; q < PARTS; q++) {
                const bool negative = q && p != form.conjugate;
                sum_number right[RIGHT_ENTRIES];
                UNROLLED_FOR (int e = 0; e < RIGHT_ENTRIES; e++)
                    right[e] = negative ? -part_of(z[e], q) : part_of(z[e], q);
                add_to_column(sums, form, j, p ^ q, left[p], right);
            }
    }
}

/* sums += A Bᵀ, or A Bᴴ, by all lanes together. A and B have `depth` columns, and are read in whole
   fragments of rows; a row of junk spoils only its own sums. */
INLINE void add_warp_product(fragment *sums, product_form form, view a, view b, int depth) {
    ROLLED_FOR (int k = 0; k < depth; k += STEP_DEPTH)
        add_step(sums, form, from(a, 0, k), from(b, 0, k), k + own_depth() < depth);
}
