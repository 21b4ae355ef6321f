/* The blocked step that applies reflectors, for QR, eigh and the SVD. */
#pragma once
#include "blocked/job.h"

/* `count` reflectors of up to `rows` entries, as geqrf leaves them. */
typedef struct {
    operand v, tau;
    int rows, count;
} reflectors;

/* C = H(0) H(1) ... C or, with `adjoint`, ... H(1)ᴴ H(0)ᴴ C. */
typedef struct {
    batch_part part;
    reflectors h;
    operand c;
    int columns;
    bool adjoint;
    bool identity;  /* C starts so, and then H(k) changes no column before k */
    int blank_rows; /* without either, so many of C's last rows stand for zeros. No reflector starts in them
                     */
} reflect_job;
