/* One call of syrk or herk, as every regime receives it: the lower triangle of alpha A Aᵀ + beta C, or of the
   same with Aᴴ, for n×k A. The entry point turns the other cases into this one. */
#pragma once
#include "kernel/operand.h"

/* The part of a job that GPU kernels are compiled for. */
typedef struct {
    bool hermitian; /* never for a real type */
    bool mirrors;   /* the upper triangle is written too */
    bool reads_c;
    int depth; /* how many of A's columns are held at a time */
    int a_layout, c_layout, result_layout;
} syrk_form;

typedef struct {
    batch_shape batch;
    operand a, c, result;
    syrk_form form;
    int n, k;
    int tile;       /* on a CPU, the side of the tiles that share out a result */
    bool conjugate; /* the product is A Aᴴ's conjugate */
    double alpha[2], beta[2];
    /* A GPU may split A's columns into spans, which are then the batch's last dimension, and take the batch
       in parts, each from `first` to the batch's count. */
    int spans, last_k;
    i64 first;
} syrk_job;

typedef struct {
    syrk_job whole;
    operand products; /* an n×n matrix for each span */
} spanned_job;

typedef struct {
    int row, column;
} position;

INLINE i64 triangle_count(i64 side) { return side * (side + 1) / 2; }

/* Numbers a lower triangle's positions without a square root, by going along diagonals that wrap round. */
INLINE position triangle_position(i64 index, int side) {
    const int start = (int)(index % side), other = (int)((start + index / side) % side);
    const position p = {MAX(start, other), MIN(start, other)};
    return p;
}

#ifdef HERMITIAN
INLINE syrk_form compiled_form(void) {
    const syrk_form form = {HERMITIAN, MIRRORS, READS_C, DEPTH, A_LAYOUT, C_LAYOUT, RESULT_LAYOUT};
    return form;
}
#endif
