/* What follows cuSOLVER's eigensolver. */
#pragma once
#include "eigh/job.h"

typedef struct {
    eigh_job job;
    i64 first;
    operand diagonals; /* the scaled values, and then as in divide/job.h */
    operand info;      /* cuSOLVER's */
} routed_eigh;
