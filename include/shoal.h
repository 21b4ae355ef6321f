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

/* `device` is "cpu", "cuda:N" or "hip:N" (with no number, 0), or NULL for the first usable GPU and else the
 * CPU. */
shoal_status shoal_open(const char *device, shoal_context **context);
void shoal_close(shoal_context *context);

/* The name that opens the same device. It lives as long as the context. */
const char *shoal_device(const shoal_context *context);

/* Write up to `size` bytes, ending in a zero: some lines on the device and the libraries that it uses, and
   the folder in which GPU kernels are cached. If either cannot be used, the call fails and says why. */
shoal_status shoal_describe(const shoal_context *context, char *text, size_t size);
shoal_status shoal_cache_folder(char *path, size_t size);

/* GPU: later calls enqueue on `stream`, a hipStream_t, or a CUstream or cudaStream_t of the device's primary
   context. NULL, the initial value, is the legacy default stream. */
shoal_status shoal_set_stream(shoal_context *context, void *stream);

/* GPU: while `on` is not 0, operations check their arguments and compile their kernels into the cache, but
   run nothing. Their arrays may have any addresses that are aligned as the real ones will be, and do not
   overlap. */
shoal_status shoal_set_compile_only(shoal_context *context, int on);

/* CPU: use at most `threads` threads. 0, the initial value, follows OpenMP's setting. */
shoal_status shoal_set_threads(shoal_context *context, int threads);

/* Pivots count rows from `base`: 0, the initial value, as in SciPy and JAX, or 1 as in LAPACK and PyTorch. */
shoal_status shoal_set_pivot_base(shoal_context *context, int base);

/* GPU: where scratch comes from. Small matrices need none, and a call takes at most 256 MiB for those up to
   128×128, and otherwise 1 GiB or, if that is more, eight matrices. A call releases its scratch as soon as
   its work is enqueued, so the allocator must order any reuse after that work on `stream`. `allocate` returns
   memory aligned to 16 bytes, or NULL. With NULL functions, the initial value, scratch comes from a
   stream-ordered pool. */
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
typedef enum {
    SHOAL_NO_TYPE,
    SHOAL_F32,
    SHOAL_F64,
    SHOAL_C64,
    SHOAL_C128,
    SHOAL_I32,
    SHOAL_I64,
    /* Only the random functions take the rest. A bool is a byte, 0 or 1. */
    SHOAL_I8,
    SHOAL_I16,
    SHOAL_U8,
    SHOAL_U16,
    SHOAL_U32,
    SHOAL_U64,
    SHOAL_F16,
    SHOAL_BF16,
    SHOAL_BOOL
} shoal_type;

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
   an int32 scalar for each matrix. A positive `info` is the 1-based index of the first exactly zero pivot or,
   in a Cholesky factorisation, of the first that is not positive.

   On a GPU, an optional `info` with no dimensions stands for a whole batch: it is left as it was unless some
   matrices fail, and then gets one of their codes. In pinned host memory, a wait is all that it needs. */
enum {
    SHOAL_INFO_NOT_FINITE = -1,     /* NaN or Inf in the part that is read, or a factor that overflowed */
    SHOAL_INFO_NO_CONVERGENCE = -2, /* an iteration reached its cap */
    SHOAL_INFO_BAD_PIVOTS = -3,     /* a given pivot is not a row number */
    SHOAL_INFO_BAD_OFFSETS =
        -4 /* VBE offsets or sizes that are negative, disagree or do not fit their bits */
};

typedef enum { SHOAL_NO_TRANSPOSE, SHOAL_TRANSPOSE, SHOAL_CONJUGATE_TRANSPOSE } shoal_transpose;
typedef enum { SHOAL_UPPER, SHOAL_LOWER, SHOAL_BOTH /* only for syrk and herk */ } shoal_triangle;
typedef enum { SHOAL_NON_UNIT, SHOAL_UNIT } shoal_diagonal;

/* P A = L U, for m×n A. `lu` (may be `a`) gets U and, below it, L without its unit diagonal. Step k exchanged
   rows k and pivots[k]: min(m, n) int32 entries, from the pivot base. A singular matrix still has valid
   factors. */
shoal_status shoal_lu_factor(shoal_context *context, shoal_array a, shoal_array lu, shoal_array pivots,
                             shoal_array info);

/* A[permutation] = L U: m int32 entries from at most m pivots; they count from 0, and are all -1 if a pivot
 * is no row. */
shoal_status shoal_pivots_to_permutation(shoal_context *context, shoal_array pivots, shoal_array permutation);

/* op(A) X = B, from the factors of n×n A. `x` (may be `b`) is n×k, for any k. */
shoal_status shoal_lu_solve(shoal_context *context, shoal_transpose op, shoal_array lu, shoal_array pivots,
                            shoal_array b, shoal_array x, shoal_array info);

/* op(A) X = B, for triangular A. The other triangle, and a unit diagonal, may hold anything. `x`
   may be `b`. */
shoal_status shoal_solve_triangular(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                                    shoal_diagonal diagonal, shoal_array a, shoal_array b, shoal_array x,
                                    shoal_array info);

/* The same, but a matrix that fails gets the Inf and NaN that substitution leads to, as in BLAS, and not all
   NaN. It needs `info`, and `x` cannot be `b`. */
shoal_status shoal_trsm(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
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

/* A = L Lᴴ, or with SHOAL_UPPER A = Uᴴ U, for positive definite A. Only `triangle` is read, and only the real
   part of the diagonal. `factor` (may be `a`) gets zeros in its other triangle. */
shoal_status shoal_cholesky(shoal_context *context, shoal_triangle triangle, shoal_array a,
                            shoal_array factor, shoal_array info);

/* A X = B, from `triangle` of A's Cholesky factor. `x` may be `b`. */
shoal_status shoal_cho_solve(shoal_context *context, shoal_triangle triangle, shoal_array factor,
                             shoal_array b, shoal_array x, shoal_array info);

/* A X = B, for positive definite A that is read as in shoal_cholesky. `x` may be `b`. */
shoal_status shoal_solve_positive(shoal_context *context, shoal_triangle triangle, shoal_array a,
                                  shoal_array b, shoal_array x, shoal_array info);

/* A = Q R, for m×n A, as LAPACK stores it. `h` (may be `a`) gets R and, below it, each reflector's v without
   its leading 1. Q = H(0) H(1) ..., with H(k) = I - tau[k] v vᴴ and min(m, n) entries in `tau`. */
shoal_status shoal_geqrf(shoal_context *context, shoal_array a, shoal_array h, shoal_array tau,
                         shoal_array info);

/* The first p columns of Q, from the k entries of `tau` and what is below the diagonal in the first k columns
   of `h`. `q` (may be `h`) is m×p, with k <= p <= m. For complex types this is LAPACK's ungqr. */
shoal_status shoal_orgqr(shoal_context *context, shoal_array h, shoal_array tau, shoal_array q,
                         shoal_array info);

/* A = Q R in one pass. `q` is m×p and `r` is p×n, where p is min(m, n) for the reduced form or m for the
   complete one. Either may be `a`. R has a real diagonal, with LAPACK's signs, and zeros below it. */
shoal_status shoal_qr(shoal_context *context, shoal_array a, shoal_array q, shoal_array r, shoal_array info);

/* The reduced R alone. `r` may be `a`. */
shoal_status shoal_qr_r(shoal_context *context, shoal_array a, shoal_array r, shoal_array info);

typedef enum { SHOAL_EIGH_AUTO, SHOAL_EIGH_JACOBI, SHOAL_EIGH_TRIDIAGONAL } shoal_eigh_method;

/* A = V diag(values) Vᴴ, for symmetric or Hermitian A. Only `triangle` is read, and only the real part of the
   diagonal. `values` is real and ascending; one that is out of range is ±Inf. Each column of `vectors` (may
   be `a`) has norm 1, and its largest entry is real and positive: of those within 0.1% of the largest in
   modulus, the first.

   SHOAL_EIGH_JACOBI stops when no entry off the diagonal is above `tolerance` times A's largest entry (or
   above the rounding error of the largest eigenvalue), and fails if that takes more than `most_sweeps`
   sweeps. 0 gives the defaults, full precision and 60 sweeps. Other methods take only 0 for both. */
shoal_status shoal_eigh(shoal_context *context, shoal_triangle triangle, shoal_eigh_method method,
                        double tolerance, int most_sweeps, shoal_array a, shoal_array values,
                        shoal_array vectors, shoal_array info);

/* The values alone. */
shoal_status shoal_eigvalsh(shoal_context *context, shoal_triangle triangle, shoal_eigh_method method,
                            double tolerance, int most_sweeps, shoal_array a, shoal_array values,
                            shoal_array info);

/* A = U diag(values) Vh, for m×n A and k = min(m, n). `values` is real and descending; one that is out of
   range is Inf. `u` is m×k or m×m and `vh` is k×n or n×n, and either may be `a`. They are orthonormal at any
   rank. Each row of Vh, and each column of U past the first k, follows the sign rule of shoal_eigh. */
shoal_status shoal_svd(shoal_context *context, shoal_array a, shoal_array u, shoal_array values,
                       shoal_array vh, shoal_array info);

/* The values alone. */
shoal_status shoal_svdvals(shoal_context *context, shoal_array a, shoal_array values, shoal_array info);

/* In these two, singular values up to `rcond` times the largest count as zero. This or any other negative
   number stands for max(m, n) times the distance from 1 to the type's next number, or 2^-12 if that is less.
 */
#define SHOAL_DEFAULT_RCOND (-1.0)

/* The n×m pseudo-inverse of m×n A. `inverse` may be `a`. */
shoal_status shoal_pinv(shoal_context *context, double rcond, shoal_array a, shoal_array inverse,
                        shoal_array info);

/* The shortest X that minimises each column of B - A X, for m×n A of any rank and m×k B. `residuals` gets
   those k columns' squared norms, and `values` A's singular values: both are real. `rank` is an int32 scalar,
   and -1 for a matrix that fails. */
shoal_status shoal_lstsq(shoal_context *context, double rcond, shoal_array a, shoal_array b, shoal_array x,
                         shoal_array residuals, shoal_array rank, shoal_array values, shoal_array info);

/* A real array takes only numbers whose `imaginary` is 0. */
typedef struct {
    double real, imaginary;
} shoal_complex;

/* result = alpha A Aᵀ + beta C for n×k A, or with SHOAL_TRANSPOSE alpha Aᵀ A + beta C for k×n A. Only
   `triangle` of `c` is read, and of `result` (may be `c`) written. SHOAL_BOTH reads the lower one and writes
   an exactly symmetric matrix. With beta = 0, `c` is ignored and may be shoal_none(); with alpha = 0, A's
   entries are not read. As in any product, a NaN or an Inf reaches just the entries that depend on it. */
shoal_status shoal_syrk(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                        shoal_complex alpha, shoal_complex beta, shoal_array a, shoal_array c,
                        shoal_array result);

/* The Hermitian form: alpha A Aᴴ + beta C, or with SHOAL_CONJUGATE_TRANSPOSE alpha Aᴴ A + beta C. Only the
   real part of C's diagonal is read, and the result's is real. For real types the two functions, and the two
   kinds of transpose, are the same. */
shoal_status shoal_herk(shoal_context *context, shoal_triangle triangle, shoal_transpose op, double alpha,
                        double beta, shoal_array a, shoal_array c, shoal_array result);

/* pointers[i] = the address of matrix i of `a`, in row-major order of its batch dimensions, as cuBLAS's
   batched routines take them. `pointers` is on the context's device, with room for one for each matrix. */
shoal_status shoal_batch_pointers(shoal_context *context, shoal_array a, void **pointers);

/* ---- Random numbers ----

   These give jax.random's default (partitionable) Threefry stream. `key` is uint32, with a last dimension of
   2. Any dimensions before that line up with the leading ones of `result`, and may be 1 to be shared. Along
   the rest of `result`, in row-major order, each key gives its values from number `offset` on. A stream has
   2^64 of them. The type of `result` chooses the type that is drawn.

   Where there is an `offset`, other than in Bernoulli's high mode, keys may have 4 words. The last two are
   then the high and low words of that key's own offset, which is added modulo 2^64.

   A function whose name ends in "each" takes arrays in place of numbers, which broadcast to `result`. */

/* The block function, with 20 rounds: (y0, y1) from the key (k0, k1) and the counter (x0, x1). All are uint32
   scalars. `y0` may be `x0`, and `y1` may be `x1`. */
shoal_status shoal_threefry2x32(shoal_context *context, shoal_array k0, shoal_array k1, shoal_array x0,
                                shoal_array x1, shoal_array y0, shoal_array y1);

/* The seed's high and low words, in host memory. As in JAX, one that fits an int32 has a high word of 0. */
void shoal_random_key(int64_t seed, uint32_t key[2]);

/* New keys: `result` is uint32, and has one more dimension, of 2. */
shoal_status shoal_random_split(shoal_context *context, uint64_t offset, shoal_array key, shoal_array result);

/* Key number `data`, a uint32 scalar, of those that split gives. Here `key` broadcasts as any input does. */
shoal_status shoal_random_fold_in(shoal_context *context, shoal_array key, shoal_array data,
                                  shoal_array result);

/* For any unsigned integer type. */
shoal_status shoal_random_bits(shoal_context *context, uint64_t offset, shoal_array key, shoal_array result);

/* From minval up to maxval, for any real floating type. Arrays of bounds have that type. */
shoal_status shoal_random_uniform(shoal_context *context, uint64_t offset, double minval, double maxval,
                                  shoal_array key, shoal_array result);
shoal_status shoal_random_uniform_each(shoal_context *context, uint64_t offset, shoal_array key,
                                       shoal_array minval, shoal_array maxval, shoal_array result);

/* With mean 0 and variance 1, for any real or complex floating type. */
shoal_status shoal_random_normal(shoal_context *context, uint64_t offset, shoal_array key,
                                 shoal_array result);

/* The high mode draws twice, to resolve very small probabilities. It takes only an offset of 0. */
typedef enum { SHOAL_BERNOULLI_LOW, SHOAL_BERNOULLI_HIGH } shoal_bernoulli_mode;

/* Bools: whether a uniform value of p's type, a real floating one, is below p. */
shoal_status shoal_random_bernoulli(shoal_context *context, uint64_t offset, shoal_bernoulli_mode mode,
                                    shoal_type p_type, double p, shoal_array key, shoal_array result);
shoal_status shoal_random_bernoulli_each(shoal_context *context, uint64_t offset, shoal_bernoulli_mode mode,
                                         shoal_array key, shoal_array p, shoal_array result);

/* In [minval, maxval), or minval if that is empty, for any integer type. The range is clipped to that type.
   Arrays of bounds may have any integer types. */
shoal_status shoal_random_randint(shoal_context *context, uint64_t offset, int64_t minval, int64_t maxval,
                                  shoal_array key, shoal_array result);
shoal_status shoal_random_randint_each(shoal_context *context, uint64_t offset, shoal_array key,
                                       shoal_array minval, shoal_array maxval, shoal_array result);

/* ---- Variable batch size embedding (VBE) metadata ----

   Rank r of R sends B[t][r] samples for feature t of T, which has width D[t]. These arrays have no batch
   dimensions. Bad contents are SHOAL_INVALID_ARGUMENT on the CPU. A GPU call cannot wait to find them, and
   sets `info`, one int32 or shoal_none(), to SHOAL_INFO_BAD_OFFSETS. */

/* The running sums, from 0, that shoal_generate_vbe_metadata takes. `batch_sizes` is T×R and `widths` has T
   entries, each int32 or int64. The outputs are
     feature_offsets  int32, T + 1      of each feature's samples
     rank_offsets     int32, T×(R + 1)  of B[t][:], in row t
     output_offsets   int64, R T + 1    of B[t][r] D[t], at index r T + t
     width_offsets    int32, T + 1      of D */
shoal_status shoal_vbe_offsets(shoal_context *context, shoal_array batch_sizes, shoal_array widths,
                               shoal_array feature_offsets, shoal_array rank_offsets,
                               shoal_array output_offsets, shoal_array width_offsets, shoal_array info);

/* FBGEMM's map from samples, in order of feature and then rank, to the output. For sample b of rank r, which
   is sample s of feature t, and i = feature_offsets[t] + s:

     row_output_offsets[i] = output_offsets[r T + t] + b D[t]   (int64)
     b_t_map[i] = t << sample_bits | s                          (int32)

   With `nobag` every D[t] is `width`, and `width_offsets` is ignored. `width_offsets` filled with -1 asks for
   `b_t_map` alone. `block_starts`, int64 R×T, takes the place of `output_offsets` unless it is shoal_none()
   or empty. Bad offsets make both of a GPU's results -1. */
shoal_status shoal_generate_vbe_metadata(shoal_context *context, int nobag, int width, int sample_bits,
                                         shoal_array feature_offsets, shoal_array rank_offsets,
                                         shoal_array output_offsets, shoal_array width_offsets,
                                         shoal_array block_starts, shoal_array row_output_offsets,
                                         shoal_array b_t_map, shoal_array info);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
