/* Divide and conquer on a GPU, for part of a batch: the eigenpairs of real tridiagonal matrices, or the
   singular triplets of real upper bidiagonal ones. */
#pragma once
#include "kernel/operand.h"

enum { RIGHT, LEFT }; /* eigenvectors are right vectors */

/* Barriers or launches come between these. The middle four repeat at each level. */
enum { TAKE_DIAGONALS, SOLVE_LEAVES, SET_TERMS, FIND_ROOTS, CORRECT_WEIGHTS, MERGE_VECTORS, STORE_VALUES };

/* `diagonals` has 2 n reals for each matrix: its diagonal, the one beside that, and the factor that undoes
   its scaling, or NaN. Singular values replace the first, still scaled. `values` may have no data. */
typedef struct {
    batch_shape batch;
    operand values, vectors[2], info;
    int n;
    i64 first, count;
    char *diagonals;
    char *merges; /* for each matrix whose merges do not fit on chip */
    /* Off chip, a launch stops at `level`, whose own vectors it writes out for the blocked steps to multiply.
     */
    int level;
    bool continues; /* from the level below */
    /* Where a matrix's columns are spread over blocks, a launch is one phase of one level. */
    int phase, phase_level;
} divide_job;

/* At a level there are 2^level parts, of sizes that differ by one at most. Those of the deepest have one or
 * two. */
INLINE int part_start(int n, int level, i64 part) { return (int)(part * n >> level); }

INLINE int deepest_level(int n) {
    int deepest = 0;
    SIZED_FOR (int level = 1; level < 31; level++) deepest += (n - 1) >> level > 0;
    return deepest;
}

/* A matrix has some arrays with a real for each column, and `sets` of the vectors of the parts merged so far.
   Those have at most half the rows, are read `chunk` rows at a time, and off chip have a second copy. */
INLINE int merge_arrays(bool singular) { return 12 + singular; }
INLINE int merge_chunk(i64 n) { return n > 64 ? 32 : n > 32 ? 16 : (int)ROUND_UP(CEIL_DIV(n, 2), 4); }
INLINE i64 merge_array(i64 n) { return ROUND_UP(n, 4); }

INLINE i64 merge_column_bytes(i64 n, int number_bytes) {
    return ROUND_UP(CEIL_DIV(n, 2), merge_chunk(n)) * number_bytes / 16 / 2 * 32 + 16;
}

INLINE i64 merge_bytes(i64 n, bool singular, int sets, int number_bytes) {
    const i64 bytes = merge_arrays(singular) * merge_array(n) * number_bytes +
                      sets * n * merge_column_bytes(n, number_bytes);
    return bytes | 16; /* an odd number of units, as in a tile */
}

/* Off chip, a level's own vectors come last: for each set, n rows of merge_array(n). */
INLINE i64 own_vectors_at(i64 n, bool singular, int sets, int set, int number_bytes) {
    return merge_bytes(n, singular, 2 * sets, number_bytes) + set * n * merge_array(n) * number_bytes;
}
