/* QR of a very tall matrix. Spans of its rows are factored as one more dimension of the batch, and their
   triangles, stacked, are the next level's matrix. Q is a product of all levels' reflectors. */
#pragma once
#include "qr/blocked.h"

/* Each level has at most a quarter of the rows before it. */
enum { MOST_LEVELS = 16 };

/* A level has rows of the scratch for its reflectors, its taus, and perhaps what they are applied to. */
typedef struct {
    int spans, span_rows;
    i64 v_at, tau_at, c_at;
} tree_level;

/* Scratch is `all_rows` aligned rows of n, and starts with the matrix. */
typedef struct {
    int rows, n, levels;
    tree_level level[MOST_LEVELS];
    i64 all_rows;
} tree;

tree tree_for(int rows, int n, bool applies_q);

/* Of one level, whose Q can be applied to any matrix. */
tree stump_for(int rows, int n);

/* The last level's, which have R above them. */
reflectors top_reflectors(const blocked_run *run, const tree *t, operand scratch);

shoal_status factor_tree(const blocked_run *run, const tree *t, operand scratch);

/* C = Q C for n columns, of which only the first n rows are read. The rest stand for zeros. */
shoal_status apply_tree(const blocked_run *run, const tree *t, operand scratch, operand c);
