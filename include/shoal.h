/* Shoal: linear algebra on many matrices at once, on CPUs and GPUs. SPDX-License-Identifier: Apache-2.0 */
#ifndef SHOAL_H
#define SHOAL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

typedef enum {
    SHOAL_OK = 0,
    SHOAL_INVALID_ARGUMENT, /* nothing was written */
    SHOAL_UNAVAILABLE,      /* no such device, driver or kernel compiler */
    SHOAL_OUT_OF_MEMORY,
    SHOAL_DEVICE_ERROR
} shoal_status;

/* Why this thread's latest failed call failed: "lu_factor: pivots has 3 entries, expected 4". */
const char *shoal_last_error(void);

const char *shoal_version(void);

/* ---- Contexts ---- */

/* A device and a stream. Threads may share a context, but must not change its settings meanwhile. */
typedef struct shoal_context shoal_context;

/* `device` is "cpu", "cuda:N" ("cuda" is "cuda:0"), or NULL for the first usable GPU and else the CPU. */
shoal_status shoal_open(const char *device, shoal_context **context);
void shoal_close(shoal_context *context);

/* The name that opens the same device. It lives as long as the context. */
const char *shoal_device(const shoal_context *context);

/* GPU: later calls enqueue on `stream`, a CUstream or cudaStream_t of the device's primary context.
   NULL, the initial value, is the legacy default stream. */
shoal_status shoal_set_stream(shoal_context *context, void *stream);

/* CPU: use at most `threads` threads. 0, the initial value, follows OpenMP's setting. */
shoal_status shoal_set_threads(shoal_context *context, int threads);

/* GPU: where scratch comes from. Matrices that fit on chip need none, and a call takes at most 256 MiB or,
   if that is more, one matrix and its pivots. A call releases its scratch as soon as its work is enqueued, so
   the allocator must order any reuse after that work on `stream`. `allocate` returns memory aligned to 16
   bytes, or NULL. With NULL functions, the initial value, scratch comes from a stream-ordered pool. */
typedef struct {
    void *(*allocate)(void *state, size_t bytes, void *stream);
    void (*release)(void *state, void *memory, size_t bytes, void *stream);
    void *state;
} shoal_allocator;
shoal_status shoal_set_allocator(shoal_context *context, shoal_allocator allocator);

/* Memory on the context's device, and copies to, from or within it, all ordered on its stream.
   Call shoal_wait before reading a copy on the host or changing its source. */
shoal_status shoal_allocate(shoal_context *context, size_t bytes, void **memory);
shoal_status shoal_free(shoal_context *context, void *memory);
shoal_status shoal_copy(shoal_context *context, void *to, const void *from, size_t bytes);
shoal_status shoal_wait(shoal_context *context);

/* ---- Arrays ---- */

/* Complex numbers are (real, imaginary) pairs. */
typedef enum { SHOAL_NO_TYPE, SHOAL_F32, SHOAL_F64, SHOAL_C64, SHOAL_C128, SHOAL_I32 } shoal_type;

enum { SHOAL_MAX_DIMS = 8 };

/* A view of memory: any number of batch dimensions, then two for a matrix, one for a vector or none for a
   scalar. Strides are signed and count elements. `data` is aligned to one element (on the CPU, half of a
   complex one will do).

   A call's outputs share one batch shape, to which its inputs broadcast as in NumPy. An output overlaps
   neither itself nor any other argument, except that those marked "may be" can be that very input. */
typedef struct {
    void *data;
    shoal_type type;
    int32_t ndim;
    int64_t shape[SHOAL_MAX_DIMS];
    int64_t strides[SHOAL_MAX_DIMS];
} shoal_array;

/* Views of packed, row-major batches. */
shoal_array shoal_matrices(const void *data, shoal_type type, int64_t batch, int64_t rows, int64_t columns);
shoal_array shoal_vectors(const void *data, shoal_type type, int64_t batch, int64_t length);
shoal_array shoal_scalars(const void *data, shoal_type type, int64_t batch);

/* The same memory with the last two dimensions exchanged, which is how to describe column-major data. */
shoal_array shoal_transposed(shoal_array matrices);

/* Stands for an `info` that the caller does not want. */
shoal_array shoal_none(void);

/* ---- Operations ----

   A numerical failure is not an error of the call: it gives that matrix NaN results and a non-zero `info`,
   an int32 scalar for each matrix. A positive `info` is the 1-based index of the first exactly zero pivot. */
enum {
    SHOAL_INFO_NOT_FINITE =
        -1, /* NaN or Inf in the part of the matrix that is read, or a pivot that overflowed */
    SHOAL_INFO_BAD_PIVOTS = -3 /* a given pivot is not a row number */
};

typedef enum { SHOAL_NO_TRANSPOSE, SHOAL_TRANSPOSE, SHOAL_CONJUGATE_TRANSPOSE } shoal_transpose;
typedef enum { SHOAL_UPPER, SHOAL_LOWER } shoal_triangle;
typedef enum { SHOAL_NON_UNIT, SHOAL_UNIT } shoal_diagonal;

/* P A = L U, for m×n A. `lu` (may be `a`) gets U and, below it, L without its unit diagonal. Step k exchanged
   rows k and pivots[k]: min(m, n) 0-based int32 entries. A singular matrix still has valid factors. */
shoal_status shoal_lu_factor(shoal_context *context, shoal_array a, shoal_array lu, shoal_array pivots,
                             shoal_array info);

/* A[permutation] = L U: m int32 entries from at most m pivots; all -1 if a pivot is outside [0, m). */
shoal_status shoal_pivots_to_permutation(shoal_context *context, shoal_array pivots, shoal_array permutation);

/* op(A) X = B, from the factors of n×n A. `x` (may be `b`) is n×k, for any k. */
shoal_status shoal_lu_solve(shoal_context *context, shoal_transpose op, shoal_array lu, shoal_array pivots,
                            shoal_array b, shoal_array x, shoal_array info);

/* op(A) X = B, for triangular A. The other triangle, and a unit diagonal, may hold anything. `x`
   may be `b`. */
shoal_status shoal_solve_triangular(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                                    shoal_diagonal diagonal, shoal_array a, shoal_array b, shoal_array x,
                                    shoal_array info);

/* A X = B. `x` may be `b`. */
shoal_status shoal_solve(shoal_context *context, shoal_array a, shoal_array b, shoal_array x,
                         shoal_array info);

/* X A = I. `inverse` may be `a`. */
shoal_status shoal_inv(shoal_context *context, shoal_array a, shoal_array inverse, shoal_array info);

/* det A. The product of the pivots leaves the range only if the result does. It is 0 for
   a singular matrix. */
shoal_status shoal_det(shoal_context *context, shoal_array a, shoal_array det, shoal_array info);

/* det A = sign · exp(logabsdet), with `logabsdet` real. A singular matrix gives 0 and -Inf. */
shoal_status shoal_slogdet(shoal_context *context, shoal_array a, shoal_array sign, shoal_array logabsdet,
                           shoal_array info);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
