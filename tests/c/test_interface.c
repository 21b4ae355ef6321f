/* The C interface, on the device named by the first argument. Exits with 77 if there is no such device. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"

static shoal_context *context;

/* All that the tests work on, in one piece, so that it moves to the device and back at once. */
typedef struct {
    double a[2][2][2], lu[2][2][2], b[2][2], x[2][2], augmented[2][3], det[2], logarithm[2];
    int32_t pivots[2][2], order[2][2], info[2];
} problem;

static const problem given = {
    .a = {{{1, 2}, {4, 4}}, {{1, 2}, {2, 4}}}, .b = {{5, 12}, {1, 1}}, .augmented = {{1, 2, 5}, {4, 4, 12}}};
static problem *device, got;
static shoal_array a, lu, b, x, pivots, info;

static void reset(void) {
    SUCCEEDS(shoal_copy(context, device, &given, sizeof given));
    a = shoal_matrices(device->a, SHOAL_F64, 2, 2, 2);
    lu = shoal_matrices(device->lu, SHOAL_F64, 2, 2, 2);
    b = shoal_matrices(device->b, SHOAL_F64, 2, 2, 1);
    x = shoal_matrices(device->x, SHOAL_F64, 2, 2, 1);
    pivots = shoal_vectors(device->pivots, SHOAL_I32, 2, 2);
    info = shoal_scalars(device->info, SHOAL_I32, 2);
}

static void fetch(void) {
    SUCCEEDS(shoal_copy(context, &got, device, sizeof got));
    SUCCEEDS(shoal_wait(context));
}

static bool equal(const void *values, const double *expected, int count) {
    for (int i = 0; i < count; i++)
        if (((const double *)values)[i] != expected[i]) return false;
    return true;
}

static void test_factoring_in_place_and_solving(void) {
    reset();
    SUCCEEDS(shoal_lu_factor(context, a, a, pivots, info));
    SUCCEEDS(shoal_pivots_to_permutation(context, pivots, shoal_vectors(device->order, SHOAL_I32, 2, 2)));
    SUCCEEDS(shoal_lu_solve(context, SHOAL_NO_TRANSPOSE, a, pivots, b, x, shoal_none()));
    SUCCEEDS(
        shoal_solve_triangular(context, SHOAL_LOWER, SHOAL_NO_TRANSPOSE, SHOAL_UNIT, a, b, b, shoal_none()));
    fetch();
    CHECK(equal(got.a, (double[]){4, 4, 0.25, 1, 2, 4, 0.5, 0}, 8));
    CHECK(got.pivots[0][0] == 1 && got.pivots[0][1] == 1 && got.order[0][0] == 1 && got.order[0][1] == 0);
    CHECK(got.info[0] == 0 && got.info[1] == 2);
    CHECK(equal(got.x, (double[]){1, 2}, 2) && isnan(got.x[1][0]) && isnan(got.x[1][1]));
    CHECK(equal(got.b, (double[]){5, 10.75, 1, 0.5}, 4));
}

static void test_fused_operations(void) {
    reset();
    const shoal_array det = shoal_scalars(device->det, SHOAL_F64, 2),
                      sign = shoal_scalars(device->x, SHOAL_F64, 2);
    SUCCEEDS(shoal_inv(context, shoal_transposed(a), lu, info));
    SUCCEEDS(shoal_det(context, a, det, shoal_none()));
    SUCCEEDS(shoal_slogdet(context, a, sign, shoal_scalars(device->logarithm, SHOAL_F64, 2), shoal_none()));
    fetch();
    CHECK(equal(got.lu, (double[]){-1, 1, 0.5, -0.25}, 4) && isnan(got.lu[1][0][0]) && got.info[1] == 2);
    CHECK(equal(got.det, (double[]){-4, 0}, 2) && equal(got.x, (double[]){-1, 0}, 2));
    CHECK(fabs(got.logarithm[0] - log(4)) < 1e-15 && got.logarithm[1] == -INFINITY);
    CHECK(equal(got.a, &given.a[0][0][0], 8));
}

static bool near(const void *values, const double *expected, int count) {
    for (int i = 0; i < count; i++)
        if (!(fabs(((const double *)values)[i] - expected[i]) < 1e-13)) return false;
    return true;
}

static void test_qr_eigh_and_syrk(void) {
    reset();
    const shoal_array values = shoal_vectors(device->x, SHOAL_F64, 2, 2);
    const double root = sqrt(5);
    SUCCEEDS(shoal_eigh(context, SHOAL_UPPER, SHOAL_EIGH_JACOBI, 0, 0, a, values, lu, info));
    fetch();
    CHECK(near(got.x, (double[]){0, 5, 0, 5}, 4) && got.info[0] == 0 && got.info[1] == 0);
    CHECK(near(got.lu, (double[]){2 / root, 1 / root, -1 / root, 2 / root}, 4));
    SUCCEEDS(shoal_qr(context, a, lu, a, shoal_none()));
    SUCCEEDS(shoal_syrk(context, SHOAL_LOWER, SHOAL_TRANSPOSE, (shoal_complex){2, 0}, (shoal_complex){0, 0},
                        a, shoal_none(), lu));
    fetch();
    CHECK(near(got.a[1], (double[]){-root, -2 * root, 0, 0}, 4));
    CHECK(near(got.lu[1], (double[]){10, -2 / root, 20, 40}, 4));
}

static void test_cholesky(void) {
    reset();
    SUCCEEDS(shoal_copy(context, device->a[0], (double[]){4, 2, NAN, 10}, sizeof given.a[0]));
    SUCCEEDS(shoal_wait(context));
    SUCCEEDS(shoal_solve_positive(context, SHOAL_UPPER, a, b, x, shoal_none()));
    SUCCEEDS(shoal_cholesky(context, SHOAL_UPPER, a, a, info));
    SUCCEEDS(shoal_cho_solve(context, SHOAL_UPPER, a, b, b, shoal_none()));
    fetch();
    CHECK(near(got.a, (double[]){2, 1, 0, 3}, 4) && isnan(got.a[1][1][0]));
    CHECK(got.info[0] == 0 && got.info[1] == 2);
    CHECK(near(got.x, (double[]){13.0 / 18, 19.0 / 18}, 2) && near(got.b, got.x[0], 2) && isnan(got.x[1][0]));
}

static void test_svd_and_least_squares(void) {
    reset();
    const shoal_array values = shoal_vectors(device->augmented, SHOAL_F64, 2, 2),
                      residuals = shoal_vectors(device->det, SHOAL_F64, 2, 1),
                      rank = shoal_scalars(device->order, SHOAL_I32, 2);
    const double root = sqrt(5);
    SUCCEEDS(shoal_lstsq(context, SHOAL_DEFAULT_RCOND, a, b, x, residuals, rank, values, info));
    fetch();
    CHECK(near(got.x, (double[]){1, 2, 0.12, 0.24}, 4) && near(got.det, (double[]){0, 0.2}, 2));
    CHECK(got.order[0][0] == 2 && got.order[0][1] == 1 && got.info[0] == 0 && got.info[1] == 0);
    SUCCEEDS(shoal_svd(context, a, lu, shoal_vectors(device->x, SHOAL_F64, 2, 2), a, shoal_none()));
    fetch();
    CHECK(near(got.x[1], (double[]){5, 0}, 2) && near(got.lu[1], (double[]){1 / root}, 1));
    CHECK(near(got.a[1], (double[]){1 / root, 2 / root, 2 / root, -1 / root}, 4));
}

static void test_shared_and_interleaved_arguments(void) {
    reset();
    a.strides[0] = 0;
    SUCCEEDS(shoal_solve(context, a, b, x, info));
    const shoal_array left = {device->augmented, SHOAL_F64, 2, {2, 2}, {3, 1}};
    const shoal_array right = {&device->augmented[0][2], SHOAL_F64, 2, {2, 1}, {3, 1}};
    SUCCEEDS(shoal_solve(context, left, right, right, shoal_none()));
    fetch();
    CHECK(equal(got.x, (double[]){1, 2, -0.5, 0.75}, 4));
    CHECK(equal(got.augmented, (double[]){1, 2, 1, 4, 4, 2}, 6));
}

static bool nothing_was_written(void) {
    fetch();
    return memcmp((const char *)&got, (const char *)&given, sizeof got) == 0;
}

static void test_bad_arguments_write_nothing(void) {
    reset();
    const shoal_array none = shoal_none();
    REFUSES(shoal_lu_factor(nullptr, a, lu, pivots, info), "lu_factor: context is null");
    REFUSES(shoal_lu_factor(context, a, lu, with_extent(pivots, 1, 1), info),
            "pivots has 1 entries, expected 2");
    REFUSES(shoal_lu_factor(context, a, x, pivots, info), "lu has 1 columns, expected 2");
    REFUSES(shoal_lu_factor(context, a, lu, none, info), "pivots has type no known type, expected int32");
    REFUSES(shoal_solve(context, a, with_extent(b, 1, 1), x, info), "solve: b has 1 rows, expected 2");
    REFUSES(shoal_inv(context, b, x, info), "a is 2×1, expected a square matrix");
    REFUSES(shoal_inv(context, pivots, lu, info), "a has type int32, expected float32");
    REFUSES(shoal_inv(context, a, shoal_matrices(lu.data, SHOAL_F32, 2, 2, 2), info),
            "inverse has type float32");
    REFUSES(shoal_inv(context, (shoal_array){a.data, SHOAL_F64, 9, {0}, {0}}, lu, info),
            "a has 9 dimensions");
    REFUSES(shoal_inv(context, a, with_extent(lu, 0, 1), none), "a has a batch of 2 in dimension 0");
    REFUSES(shoal_inv(context, a, lu, with_extent(info, 0, 1)), "info has a batch of 1 in dimension 0");
    REFUSES(shoal_inv(context, with_extent(a, 0, -1), lu, info), "a has the negative extent -1");
    REFUSES(shoal_inv(context, with_data(a, nullptr), lu, info), "a has a null data pointer");
    REFUSES(shoal_inv(context, a, lu, with_data(info, nullptr)), "info has a null data pointer");
    REFUSES(shoal_inv(context, with_data(a, (char *)a.data + 4), lu, info), "a is not aligned to 8 bytes");
    REFUSES(shoal_inv(context, with_extent(a, 0, INT64_MAX), lu, info), "the size of a overflows");
    REFUSES(shoal_inv(context, shoal_matrices(a.data, SHOAL_F64, 1, 1LL << 32, 1LL << 32), lu, info),
            "overflows");
    REFUSES(shoal_inv(context, with_stride(a, 1, INT64_MIN), lu, info), "the strides of a overflow");
    REFUSES(shoal_lu_factor(context, with_extent(a, 1, 1LL << 31), lu, pivots, info),
            "a has a side of 2147483648");
    REFUSES(shoal_inv(context, a, with_stride(lu, 0, 0), info),
            "inverse is an output, and its strides make it");
    REFUSES(shoal_inv(context, a, shoal_transposed(a), info),
            "inverse overlaps a without being the same view");
    REFUSES(shoal_inv(context, a, with_data(lu, device->a[1]), info), "inverse overlaps a");
    REFUSES(shoal_solve(context, a, b, with_data(x, a.data), info), "x overlaps a");
    REFUSES(shoal_lu_factor(context, a, lu, pivots, with_data(info, device->pivots[1])),
            "info overlaps pivots");
    REFUSES(shoal_pivots_to_permutation(context, pivots, pivots), "permutation overlaps pivots");
    REFUSES(shoal_pivots_to_permutation(context, pivots, shoal_vectors(device->order, SHOAL_I32, 2, 1)),
            "has only 1");
    /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): that is the test */
    REFUSES(shoal_lu_solve(context, 3, a, pivots, b, x, info), "op is 3");
    REFUSES(shoal_solve_triangular(context, 2, 0, 0, a, b, x, info), "triangle is 2");
    REFUSES(shoal_solve_triangular(context, 0, 0, 2, a, b, x, info), "diagonal is 2");
    /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    REFUSES(shoal_set_threads(context, -1), "threads is -1");
    REFUSES(shoal_copy(context, nullptr, &got, 1), "to is null");
    CHECK(nothing_was_written());
}

static void test_bad_arguments_of_qr_eigh_and_syrk(void) {
    reset();
    const shoal_array none = shoal_none(), v = shoal_vectors(device->x, SHOAL_F64, 2, 2);
    const shoal_complex one = {1, 0};
    REFUSES(shoal_geqrf(context, a, lu, with_extent(v, 1, 1), info), "geqrf: tau has 1 entries, expected 2");
    REFUSES(shoal_geqrf(context, a, shoal_transposed(a), v, info),
            "h overlaps a without being the same view");
    REFUSES(shoal_orgqr(context, a, v, b, info), "orgqr: ");
    REFUSES(shoal_orgqr(context, b, v, lu, info), "orgqr: ");
    REFUSES(shoal_orgqr(context, a, v, shoal_matrices(lu.data, SHOAL_F64, 2, 2, 3), info), "orgqr: q has 3");
    REFUSES(shoal_qr(context, a, x, lu, info), "qr: q has 1 columns");
    REFUSES(shoal_qr(context, a, a, a, info), "r overlaps q");
    REFUSES(shoal_qr_r(context, b, x, info), "qr_r: r has 2 rows, expected 1");
    REFUSES(shoal_eigh(context, SHOAL_LOWER, SHOAL_EIGH_AUTO, 0, 0, b, v, lu, info), "eigh: a is 2×1");
    REFUSES(shoal_eigh(context, SHOAL_LOWER, SHOAL_EIGH_AUTO, 0, 0, a, v, none, info), "vectors has type");
    REFUSES(shoal_eigh(context, SHOAL_BOTH, SHOAL_EIGH_AUTO, 0, 0, a, v, lu, info), "triangle is 2");
    REFUSES(shoal_eigh(context, SHOAL_LOWER, SHOAL_EIGH_JACOBI, -1, 0, a, v, lu, info), "tolerance");
    REFUSES(shoal_eigh(context, SHOAL_LOWER, SHOAL_EIGH_JACOBI, NAN, 0, a, v, lu, info), "tolerance");
    REFUSES(shoal_eigh(context, SHOAL_LOWER, SHOAL_EIGH_JACOBI, 0, -1, a, v, lu, info), "most_sweeps");
    REFUSES(shoal_eigvalsh(context, SHOAL_LOWER, SHOAL_EIGH_AUTO, 0.1, 0, a, v, info), "tolerance");
    REFUSES(shoal_eigvalsh(context, SHOAL_LOWER, SHOAL_EIGH_TRIDIAGONAL, 0, 9, a, v, info), "most_sweeps");
    REFUSES(shoal_eigvalsh(context, SHOAL_LOWER, SHOAL_EIGH_AUTO, 0, 0, a, with_data(v, a.data), info),
            "eigvalsh: values overlaps a");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the test */
    REFUSES(shoal_eigvalsh(context, SHOAL_LOWER, 3, 0, 0, a, v, info), "method is 3");
    REFUSES(shoal_syrk(context, SHOAL_BOTH, SHOAL_NO_TRANSPOSE, (shoal_complex){1, 1}, one, a, lu, lu),
            "syrk: alpha");
    REFUSES(shoal_syrk(context, SHOAL_BOTH, SHOAL_NO_TRANSPOSE, one, one, a, none, lu), "c has type");
    REFUSES(shoal_herk(context, SHOAL_BOTH, SHOAL_NO_TRANSPOSE, 1, 0, a, none, a), "herk: result overlaps a");
    CHECK(nothing_was_written());
}

static void test_bad_arguments_of_cholesky_and_svd(void) {
    reset();
    const shoal_array v = shoal_vectors(device->x, SHOAL_F64, 2, 2),
                      residuals = shoal_vectors(device->det, SHOAL_F64, 2, 1),
                      rank = shoal_scalars(device->order, SHOAL_I32, 2);
    REFUSES(shoal_cholesky(context, SHOAL_BOTH, a, lu, info), "cholesky: triangle is 2");
    REFUSES(shoal_cho_solve(context, SHOAL_LOWER, b, b, x, info), "cho_solve: factor is 2×1");
    REFUSES(shoal_solve_positive(context, SHOAL_LOWER, a, lu, a, info), "solve_positive: x overlaps a");
    REFUSES(shoal_svd(context, a, a, v, a, info), "vh overlaps u");
    REFUSES(shoal_svd(context, b, with_extent(lu, 2, 0), v, a, info), "expected 1 (thin) or 2 (full)");
    REFUSES(shoal_svdvals(context, b, v, info), "svdvals: values has 2 entries, expected 1");
    REFUSES(shoal_pinv(context, NAN, a, lu, info), "pinv: rcond is NaN");
    REFUSES(shoal_pinv(context, 0, b, x, info), "inverse has 2 rows, expected 1");
    REFUSES(shoal_lstsq(context, 0, a, b, b, residuals, rank, v, info), "lstsq: x overlaps b");
    CHECK(nothing_was_written());
}

static void test_devices(void) {
    shoal_context *other = context;
    REFUSES(shoal_open("cuda:0; ls", &other), "device is \"cuda:0; ls\"");
    CHECK(other == nullptr);
    SUCCEEDS(shoal_open(nullptr, &other));
    shoal_close(other);
    if (strcmp(shoal_device(context), "cuda:0") != 0) return;
    FAILS(shoal_open("cuda:99", &other), SHOAL_UNAVAILABLE, "the number of NVIDIA GPUs is");
    REFUSES(shoal_inv(context, with_data(a, got.a), lu, info),
            "a is in host memory, but the context is on cuda:0");
    SUCCEEDS(shoal_open("cpu", &other));
    REFUSES(shoal_inv(other, a, lu, info), "a is on cuda:0, but the context is on cpu");
    shoal_close(other);
}

static void *refuse(void *state, size_t bytes, void *stream) {
    (void)stream;
    *(size_t *)state = bytes;
    return nullptr;
}

static void never_release(void *state, void *memory, size_t bytes, void *stream) {
    (void)state, (void)memory, (void)bytes, (void)stream;
    CHECK(false);
}

static void test_running_out_of_memory(void) {
    reset();
    void *memory = nullptr;
    FAILS(shoal_allocate(context, (size_t)1 << 50, &memory), SHOAL_OUT_OF_MEMORY, "allocate: ");
    const shoal_array det = shoal_scalars(device->det, SHOAL_F64, 1);
    shoal_array ones = {device->a, SHOAL_F64, 2, {1 << 23, 1 << 23}, {0, 0}};
    FAILS(shoal_det(context, ones, det, shoal_none()), SHOAL_OUT_OF_MEMORY, "det: ");

    ones.shape[0] = ones.shape[1] = 200;
    size_t asked = 0;
    if (strcmp(shoal_device(context), "cpu") != 0) {
        SUCCEEDS(shoal_set_allocator(context, (shoal_allocator){refuse, never_release, &asked}));
        FAILS(shoal_det(context, ones, det, shoal_none()), SHOAL_OUT_OF_MEMORY, "the allocator refused");
        CHECK(asked >= sizeof(double[200][200]));
        SUCCEEDS(shoal_solve(context, a, b, x, info));
        SUCCEEDS(shoal_set_allocator(context, (shoal_allocator){0}));
    }
    SUCCEEDS(shoal_det(context, ones, det, with_extent(info, 0, 1)));
    fetch();
    CHECK(got.info[0] == 2);
}

int main(int argc, char **argv) {
    const shoal_status status = shoal_open(argc > 1 ? argv[1] : nullptr, &context);
    if (status != SHOAL_OK) {
        puts(shoal_last_error());
        return status == SHOAL_UNAVAILABLE ? 77 : 1;
    }
    SUCCEEDS(shoal_allocate(context, sizeof given, (void **)&device));
    test_factoring_in_place_and_solving();
    test_fused_operations();
    test_qr_eigh_and_syrk();
    test_cholesky();
    test_svd_and_least_squares();
    test_shared_and_interleaved_arguments();
    test_bad_arguments_write_nothing();
    test_bad_arguments_of_qr_eigh_and_syrk();
    test_bad_arguments_of_cholesky_and_svd();
    test_devices();
    test_running_out_of_memory();
    SUCCEEDS(shoal_free(context, device));
    printf("%s: %d checks, %d failed\n", shoal_device(context), checks, failures);
    shoal_close(context);
    return failures != 0;
}
