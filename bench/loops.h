/* What a C loop over a library works on. The library's routines come as pointers, for any type. Matrices are
   column-major, and like Shoal's, inputs are not overwritten. */
#pragma once
#include <stdint.h>

typedef struct {
    int64_t n, columns, element_bytes, is_complex, batch;
    int64_t work_count;         /* the entries in each of the scratch arrays */
    char *input[3], *result[4]; /* in the order of shoal.h, and then NULL */
    char *scratch, *work, *real_work;
    int *integers;
} problem;

/* Matrix i of a batch that has n rows and this many columns. */
static inline char *member(const problem *p, char *batch, int64_t columns, int64_t i) {
    return batch + i * p->n * columns * p->element_bytes;
}
