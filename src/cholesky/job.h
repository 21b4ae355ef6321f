/* One call of the Cholesky family, as every regime receives it. */
#pragma once
#include "kernel/operand.h"

/* SUBSTITUTE is given the factor; the others start by making it. */
enum { FACTOR, SOLVE, SUBSTITUTE };

/* The part of a job that GPU kernels are compiled for. */
typedef struct {
    int task, n;
    int chunk; /* how many right-hand sides are held at a time */
    int a_layout, b_layout, result_layout;
} cholesky_form;

/* Kernels read and make lower triangles. An upper one comes transposed, and so stands for conj(A): its factor
   is the right one, but right-hand sides and solutions have to be conjugated. */
typedef struct {
    cholesky_form form;
    batch_shape batch;
    operand a, b, result, info;
    i64 right_hand_sides;
    bool conjugate;
} cholesky_job;
