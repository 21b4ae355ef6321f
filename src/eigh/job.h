/* One call of eigh or eigvalsh, as every regime receives it. */
#pragma once
#include "kernel/operand.h"

enum { JACOBI = 1, TRIDIAGONAL };

/* The part of a job that GPU kernels are compiled for. */
typedef struct {
    int n, method;
    bool vectors;
    int a_layout, values_layout, vectors_layout;
} eigh_form;

/* Tridiagonal form on a GPU takes up to three kernels, which pass part of the batch on through scratch. */
typedef struct {
    i64 first, count;
    char *diagonals;  /* as in divide/job.h */
    char *reflectors; /* reflector_bytes for each block that made them */
    i64 reflector_bytes;
} relay;

/* Kernels read the lower triangle of `a`. An upper one comes transposed, and has to be conjugated. */
typedef struct {
    eigh_form form;
    batch_shape batch;
    operand a, values, vectors, info;
    bool conjugate;
    double tolerance; /* Jacobi's, or 0 for the type's own */
    int most_sweeps;
    crew workers; /* Jacobi's, where a block takes a matrix */
    relay part;
} eigh_job;
