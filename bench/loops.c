/* A C loop over LAPACK, and over MKL's compact routines. The routines come as pointers, for any type. Input
   is column-major, and like Shoal's it is not overwritten. */
#include <stdint.h>
#include <string.h>

typedef enum { LU_FACTOR, SOLVE, INV, LU_SOLVE, SOLVE_TRIANGULAR } operation;

typedef struct {
    int64_t operation, n, columns, element_bytes, batch;
    char *a, *b, *result, *scratch;
    int *pivots;
} problem;

enum { WORK_COLUMNS = 64 };

typedef void getrf(const int *, const int *, void *, const int *, int *, int *);
typedef void getrs(const char *, const int *, const int *, void *, const int *, int *, void *, const int *,
                   int *, size_t);
typedef void getri(const int *, void *, const int *, int *, void *, const int *, int *);
typedef void trtrs(const char *, const char *, const char *, const int *, const int *, void *, const int *,
                   void *, const int *, int *, size_t, size_t, size_t);

void lapack_loop(const problem *p, getrf *factor, getrs *solve, getri *invert, trtrs *solve_triangle) {
    const int n = (int)p->n, columns = (int)p->columns, work = WORK_COLUMNS * n;
    const int64_t a_bytes = p->element_bytes * n * n, b_bytes = p->element_bytes * n * columns;
    int info = 0;
    for (int64_t i = 0; i < p->batch; i++) {
        char *a = p->a + i * a_bytes, *x = p->result + i * b_bytes;
        int *pivots = p->pivots + (p->operation == LU_FACTOR || p->operation == LU_SOLVE ? i * n : 0);
        if (p->operation <= INV) {
            a = memcpy(p->operation == SOLVE ? p->scratch : p->result + i * a_bytes, a, a_bytes);
            factor(&n, &n, a, &n, pivots, &info);
        }
        if (p->b) memcpy(x, p->b + i * b_bytes, b_bytes);
        if (p->operation == SOLVE || p->operation == LU_SOLVE)
            solve("N", &n, &columns, a, &n, pivots, x, &n, &info, 1);
        if (p->operation == INV) invert(&n, a, &n, pivots, p->scratch, &work, &info);
        if (p->operation == SOLVE_TRIANGULAR)
            solve_triangle("U", "N", "N", &n, &columns, a, &n, x, &n, &info, 1, 1, 1);
    }
}

/* From mkl_types.h. */
enum {
    MKL_COL_MAJOR = 102,
    MKL_NOTRANS = 111,
    MKL_UPPER = 121,
    MKL_LOWER,
    MKL_NONUNIT = 131,
    MKL_UNIT,
    MKL_LEFT = 141
};

typedef void gepack(int, int, int, char **, int, void *, int, int, int);
typedef void getrfnp(int, int, int, void *, int, int *, int, int);
typedef void getrinp(int, int, void *, int, void *, int, int *, int, int);
typedef void strsm(int, int, int, int, int, int, int, float, void *, int, void *, int, int, int);
typedef void dtrsm(int, int, int, int, int, int, int, double, void *, int, void *, int, int, int);

enum { MOST_PACKED = 256, PACKED_BYTES = 32 << 10, PACK = 16 };

static void move_packed(gepack *move, int format, char *plain, char *packed, const problem *p, int columns,
                        int64_t first, int count) {
    char *each[MOST_PACKED];
    for (int i = 0; i < count; i++) each[i] = plain + (first + i) * p->n * columns * p->element_bytes;
    move(MKL_COL_MAJOR, (int)p->n, columns, each, (int)p->n, packed, (int)p->n, format, count);
}

/* Real types only. These routines do not pivot. They get as many matrices at a time as stay in the cache. */
void compact_loop(const problem *p, int format, gepack *pack, gepack *unpack, getrfnp *factor,
                  getrinp *invert, void (*solve_triangle)(void)) {
    const int n = (int)p->n, columns = (int)p->columns;
    const int64_t bytes = p->element_bytes * n * n, fit = PACKED_BYTES / bytes / PACK * PACK;
    const int group = (int)(fit < PACK ? PACK : fit > MOST_PACKED ? MOST_PACKED : fit);
    char *a = p->scratch, *x = a + group * bytes;
    int info = 0;
    for (int64_t first = 0; first < p->batch; first += group) {
        const int count = (int)(p->batch - first < group ? p->batch - first : group);
        move_packed(pack, format, p->a, a, p, n, first, count);
        factor(MKL_COL_MAJOR, n, n, a, n, &info, format, count);
        if (p->operation == INV) invert(MKL_COL_MAJOR, n, a, n, x, group * n, &info, format, count);
        if (p->operation != SOLVE) {
            move_packed(unpack, format, p->result, a, p, n, first, count);
            continue;
        }
        move_packed(pack, format, p->b, x, p, columns, first, count);
        for (int upper = 0; upper < 2; upper++) {
            const int uplo = upper ? MKL_UPPER : MKL_LOWER, diag = upper ? MKL_NONUNIT : MKL_UNIT;
            if (p->element_bytes == 4)
                ((strsm *)solve_triangle)(MKL_COL_MAJOR, MKL_LEFT, uplo, MKL_NOTRANS, diag, n, columns, 1, a,
                                          n, x, n, format, count);
            else
                ((dtrsm *)solve_triangle)(MKL_COL_MAJOR, MKL_LEFT, uplo, MKL_NOTRANS, diag, n, columns, 1, a,
                                          n, x, n, format, count);
        }
        move_packed(unpack, format, p->result, x, p, columns, first, count);
    }
}
