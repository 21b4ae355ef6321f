/* The steps at the two ends of eigh and the SVD. */
#pragma once
#include "blocked/job.h"

/* Several blocks need a launch for each pass, and keep what they measure at the start of the diagonals. */
enum { MEASURES = 1, SCALES = 2 };

typedef struct {
    scale_job matrices;
    int blocks; /* for each matrix */
    int passes;
} scaling_job;

/* Brings the columns of `vectors` to the sign rule. The first `paired` keep their leading entries in
   `leaders`, or if this side `follows`, turn the opposite way to those that are there. */
typedef struct {
    batch_part part;
    operand vectors;
    int rows, columns;
    operand leaders;
    int paired;
    bool follows;
} sign_job;

enum { SIGN_COLUMNS = 16, SIGN_SLICES = 16 }; /* a block's columns, and the threads that share each */
