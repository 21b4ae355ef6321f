/* Loops over MKL's compact routines, with their packing, for real types. Their LU does not pivot. */
#include "loops.h"

/* From mkl_types.h. */
enum {
    MKL_COL_MAJOR = 102,
    MKL_NOTRANS = 111,
    MKL_TRANS,
    MKL_UPPER = 121,
    MKL_LOWER,
    MKL_NONUNIT = 131,
    MKL_UNIT,
    MKL_LEFT = 141
};

typedef void gepack(int, int, int, char **, int, void *, int, int, int);
typedef void getrfnp(int, int, int, void *, int, int *, int, int);
typedef void getrinp(int, int, void *, int, void *, int, int *, int, int);
typedef void potrf(int, int, int, void *, int, int *, int, int);
typedef void geqrf(int, int, int, void *, int, void *, void *, int, int *, int, int);
typedef void strsm(int, int, int, int, int, int, int, float, void *, int, void *, int, int, int);
typedef void dtrsm(int, int, int, int, int, int, int, double, void *, int, void *, int, int, int);

enum { MOST_PACKED = 256, PACKED_BYTES = 32 << 10, PACK = 16 };

static int info;

/* As many matrices as stay in the cache. */
typedef struct {
    const problem *p;
    int format, n, count;
    int64_t first;
    char *a, *beside; /* the packed matrices, and room for their right-hand sides or tau */
} group;

static group group_at(const problem *p, int format, int64_t first) {
    const int64_t bytes = p->element_bytes * p->n * p->n, fit = PACKED_BYTES / bytes / PACK * PACK;
    const int64_t most = fit < PACK ? PACK : fit > MOST_PACKED ? MOST_PACKED : fit, left = p->batch - first;
    return (group){
        p, format, (int)p->n, (int)(left < most ? left : most), first, p->scratch, p->scratch + most * bytes};
}

static group next(const group *g) { return group_at(g->p, g->format, g->first + g->count); }

static void move(gepack *routine, const group *g, char *plain, char *packed, int columns) {
    char *each[MOST_PACKED];
    for (int i = 0; i < g->count; i++) each[i] = member(g->p, plain, columns, g->first + i);
    routine(MKL_COL_MAJOR, g->n, columns, each, g->n, packed, g->n, g->format, g->count);
}

static void pack_and_factor(const group *g, gepack *pack, getrfnp *factor) {
    move(pack, g, g->p->input[0], g->a, g->n);
    factor(MKL_COL_MAJOR, g->n, g->n, g->a, g->n, &info, g->format, g->count);
}

static void substitute(const group *g, void (*trsm)(void), int triangle, int op, int diagonal) {
    const int n = g->n, columns = (int)g->p->columns;
    if (g->p->element_bytes == sizeof(float))
        ((strsm *)trsm)(MKL_COL_MAJOR, MKL_LEFT, triangle, op, diagonal, n, columns, 1, g->a, n, g->beside, n,
                        g->format, g->count);
    else
        ((dtrsm *)trsm)(MKL_COL_MAJOR, MKL_LEFT, triangle, op, diagonal, n, columns, 1, g->a, n, g->beside, n,
                        g->format, g->count);
}

void compact_lu_factor_loop(const problem *p, int format, gepack *pack, gepack *unpack, getrfnp *factor) {
    for (group g = group_at(p, format, 0); g.count > 0; g = next(&g)) {
        pack_and_factor(&g, pack, factor);
        move(unpack, &g, p->result[0], g.a, g.n);
    }
}

void compact_solve_loop(const problem *p, int format, gepack *pack, gepack *unpack, getrfnp *factor,
                        void (*trsm)(void)) {
    for (group g = group_at(p, format, 0); g.count > 0; g = next(&g)) {
        pack_and_factor(&g, pack, factor);
        move(pack, &g, p->input[1], g.beside, (int)p->columns);
        substitute(&g, trsm, MKL_LOWER, MKL_NOTRANS, MKL_UNIT);
        substitute(&g, trsm, MKL_UPPER, MKL_NOTRANS, MKL_NONUNIT);
        move(unpack, &g, p->result[0], g.beside, (int)p->columns);
    }
}

void compact_inv_loop(const problem *p, int format, gepack *pack, gepack *unpack, getrfnp *factor,
                      getrinp *invert) {
    for (group g = group_at(p, format, 0); g.count > 0; g = next(&g)) {
        pack_and_factor(&g, pack, factor);
        invert(MKL_COL_MAJOR, g.n, g.a, g.n, p->work, (int)p->work_count, &info, format, g.count);
        move(unpack, &g, p->result[0], g.a, g.n);
    }
}

static void pack_and_factor_positive(const group *g, gepack *pack, potrf *factor) {
    move(pack, g, g->p->input[0], g->a, g->n);
    factor(MKL_COL_MAJOR, MKL_LOWER, g->n, g->a, g->n, &info, g->format, g->count);
}

void compact_cholesky_loop(const problem *p, int format, gepack *pack, gepack *unpack, potrf *factor) {
    for (group g = group_at(p, format, 0); g.count > 0; g = next(&g)) {
        pack_and_factor_positive(&g, pack, factor);
        move(unpack, &g, p->result[0], g.a, g.n);
    }
}

void compact_solve_positive_loop(const problem *p, int format, gepack *pack, gepack *unpack, potrf *factor,
                                 void (*trsm)(void)) {
    for (group g = group_at(p, format, 0); g.count > 0; g = next(&g)) {
        pack_and_factor_positive(&g, pack, factor);
        move(pack, &g, p->input[1], g.beside, (int)p->columns);
        substitute(&g, trsm, MKL_LOWER, MKL_NOTRANS, MKL_NONUNIT);
        substitute(&g, trsm, MKL_LOWER, MKL_TRANS, MKL_NONUNIT);
        move(unpack, &g, p->result[0], g.beside, (int)p->columns);
    }
}

void compact_geqrf_loop(const problem *p, int format, gepack *pack, gepack *unpack, geqrf *factor) {
    for (group g = group_at(p, format, 0); g.count > 0; g = next(&g)) {
        move(pack, &g, p->input[0], g.a, g.n);
        factor(MKL_COL_MAJOR, g.n, g.n, g.a, g.n, g.beside, p->work, (int)p->work_count, &info, format,
               g.count);
        move(unpack, &g, p->result[0], g.a, g.n);
        move(unpack, &g, p->result[1], g.beside, 1);
    }
}
