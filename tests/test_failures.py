"""A bad matrix harms only itself."""

import numpy as np
import pytest

import shoal
from shoal._frameworks.base import Input, Output
from tests.matrices import (
    LAYOUTS,
    all_nan,
    cases,
    in_type,
    normal,
    same_bits,
    singular_families,
    well_conditioned,
)
from tests.subjects import RESULTS

pytestmark = pytest.mark.sampled(7)

SIZES = [1, 3, 8, 13, 32, 70, 140]


def mixed_batch(n, dtype):
    """Good matrices, the same with bad ones among them, and the `info` of those."""
    singular, codes = singular_families(n, n, dtype)
    good = well_conditioned(2 * len(singular) + 9, n, dtype)
    mixed, info = good.copy(), np.zeros(len(good), np.int32)
    mixed[1 : 2 * len(singular) : 2], info[1 : 2 * len(singular) : 2] = singular, codes
    mixed[-1, 0, -1], mixed[-3, -1, 0], mixed[-5, n // 2, n // 2] = np.nan, np.inf, -np.inf
    mixed[-7] = np.nan
    info[[-1, -3, -5, -7]] = -1
    if mixed.dtype.kind == "c":
        mixed[-3, -1, 0] = complex(1, np.inf)
    return good, mixed, info


@cases(SIZES)
def test_solutions_of_bad_matrices_are_nan(backend, case):
    good, mixed, expected = mixed_batch(case.rows, case.dtype)
    b = normal((len(good), case.rows, 19 if case.rows == 13 else 1), case.dtype)
    for operation in (
        shoal.inv,
        lambda a, **options: shoal.inv(LAYOUTS["column-major"](a), **options),
        lambda a, **options: shoal.inv(LAYOUTS["sliced"](a), **options),
        lambda a, **options: shoal.solve(a, b, **options),
        lambda a, **options: shoal.lu_solve(shoal.lu_factor(a), b, **options),
    ):
        result, info = operation(mixed, return_info=True)
        assert (info == expected).all()
        assert all_nan(result[expected != 0])
        assert same_bits(result[expected == 0], operation(good)[expected == 0])


@cases(SIZES)
@pytest.mark.only("cuda", "emu")
def test_one_info_for_a_batch_hears_only_of_failures(backend, case):
    good = well_conditioned(5, case.rows, case.dtype)
    bad = good.copy()
    bad[1, :, 0] = 0
    outputs = [Output(good.shape, good.dtype.name), Output((), "int32")]
    codes = [backend.run("inv", (), [Input("a", a, 2)], outputs, None)[1] for a in (good, bad)]
    assert codes == [0x7B7B7B7B, 1]


@cases(SIZES)
def test_factors_and_determinants_of_bad_matrices(backend, case):
    good, mixed, expected = mixed_batch(case.rows, case.dtype)
    (lu, piv), info = shoal.lu_factor(mixed, return_info=True)
    det, det_info = shoal.det(mixed, return_info=True)
    (sign, logabsdet), log_info = shoal.slogdet(mixed, return_info=True)
    assert (np.array([info, det_info, log_info]) == expected).all()
    assert all(all_nan(result[expected < 0]) for result in (lu, det, sign, logabsdet))
    assert (piv[expected < 0] == np.arange(case.rows)).all()
    assert np.isfinite(lu[expected > 0]).all()
    assert same_bits(det[expected > 0], np.zeros((expected > 0).sum(), case.dtype))
    assert (sign[expected > 0] == 0).all()
    assert (logabsdet[expected > 0] == -np.inf).all()
    assert same_bits(lu[expected == 0], shoal.lu_factor(good)[0][expected == 0])


@cases(SIZES)
def test_bad_triangles(backend, case):
    n = case.rows
    a = np.triu(normal((16, n, n), case.dtype)) / n + 3 * np.eye(n, dtype=case.dtype)
    a[1, n // 2, n // 2] = a[1, -1, -1] = 0
    a[2, 0, -1] = np.inf
    x, info = shoal.solve_triangular(a, normal((16, n, 1), case.dtype), return_info=True)
    assert list(info) == [0, n // 2 + 1, -1] + [0] * 13
    assert all_nan(x[info != 0])
    assert np.isfinite(x[info == 0]).all()


@cases(SIZES)
def test_bad_right_hand_side_harms_only_its_column(backend, case):
    a, b = well_conditioned(16, case.rows, case.dtype), normal((16, case.rows, 3), case.dtype)
    clean = shoal.solve(a, b)
    b[0, -1, 1] = np.nan
    b[1, 0, 1] = np.inf
    x, info = shoal.solve(a, b, return_info=True)
    assert not info.any()
    assert not np.isfinite(x[:2, :, 1]).all(1).any()
    assert same_bits(x[..., ::2], clean[..., ::2])
    assert same_bits(x[2:], clean[2:])


@cases([*SIZES, 300])
def test_pivots_that_are_not_rows(backend, case):
    n = case.rows
    lu, piv = shoal.lu_factor(well_conditioned(16, n, case.dtype))
    piv[1, -1], piv[2, 0], piv[3, n // 2] = n, -1, 2**31 - 1
    for trans in (0, 1):
        x, info = shoal.lu_solve((lu, piv), normal((16, n, 1), case.dtype), trans, return_info=True)
        assert list(info) == [0, -3, -3, -3] + [0] * 12
        assert all_nan(x[1:4])
        assert np.isfinite(x[info == 0]).all()
    order = shoal.pivots_to_permutation(piv, n)
    assert (order[1:4] == -1).all()
    assert (np.sort(order[info == 0]) == np.arange(n)).all()


@cases(SIZES)
def test_pivots_may_name_earlier_rows(backend, case):
    n = case.rows
    piv = np.random.default_rng(0).integers(n, size=(16, n))
    b = normal((16, n, 1), case.dtype)
    permuted = np.take_along_axis(b, shoal.pivots_to_permutation(piv, n)[..., None], 1)
    identity = np.tile(np.eye(n, dtype=case.dtype), (16, 1, 1))
    assert (shoal.lu_solve((identity, piv), b) == permuted).all()
    assert (shoal.lu_solve((identity, piv), permuted, trans=1) == b).all()


@cases(SIZES[1:])
def test_overflow_while_factoring_is_reported(backend, case):
    good = well_conditioned(16, case.rows, case.dtype)
    mixed = good.copy()
    mixed[1::2] = np.eye(case.rows)
    mixed[1::2, :2, :2] = np.array([[1, 1], [-1, 1]]) * (np.finfo(case.dtype).max * 0.6)
    (lu, piv), info = shoal.lu_factor(mixed, return_info=True)
    assert list(info) == [0, -1] * 8
    assert all_nan(lu[1::2])
    assert (piv[1::2] == np.arange(case.rows)).all()
    assert same_bits(lu[::2], shoal.lu_factor(good)[0][::2])
    assert all_nan(shoal.inv(mixed)[1::2])
    assert all_nan(shoal.solve(mixed, good[..., :1])[1::2])


@cases([3, 7, (4, 6), (6, 4), 12, (9, 14), (14, 9)])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_entry_is_found_anywhere(backend, case, value):
    """Even among zeros, which have to carry it to a pivot."""
    count = case.rows * case.columns
    for base in (np.eye(case.rows, case.columns), np.zeros((case.rows, case.columns))):
        a = np.tile(base.astype(case.dtype), (count, 1, 1))
        a.reshape(count, count)[np.diag_indices(count)] = value
        assert (shoal.lu_factor(a, return_info=True)[1] == -1).all()
        if case.rows == case.columns:
            assert (shoal.inv(a, return_info=True)[1] == -1).all()
            assert (shoal.det(a, return_info=True)[1] == -1).all()


def assert_only_these_fail(results, bad, clean_results):
    for result, clean in zip(results, clean_results, strict=True):
        assert (result[bad] == -1).all() if result.dtype == np.int32 else all_nan(result[bad])
        assert same_bits(result[~bad], clean[~bad])
        assert not clean.any() if result.dtype == np.int32 else np.isfinite(clean).all()


@cases(
    qr=[1, 4, (3, 7), 8, 13, (20, 33), (70, 45), 129, (600, 20)],
    eigh=[1, 3, 8, 13, 33, 70, 129],
    jacobi=[4, 17, 70],
    tridiagonal=[5],
    cholesky=[1, 3, 8, 13, 70, *in_type(np.complex128, 90, 129), *in_type(np.float32, 257)],
    svd=[1, 3, 8, (20, 13), 33, (160, 7), *in_type(np.float64, (92, 100), 139)],
    full_svd=[(5, 3), (12, 33), *in_type(np.complex128, (500, 30), 130)],
    lstsq=[1, (3, 5), (8, 5), (20, 13), (160, 7), *in_type(np.float64, (92, 100), (35, 900))],
)
def test_results_of_non_finite_matrices_are_nan(backend, case):
    few = backend.name.startswith("emu") and case.rows > 64
    good = normal((6 if few else 19, case.rows, case.columns), case.dtype)
    mixed, middle = good.copy(), min(case.rows, case.columns) // 2
    mixed[0, -1, -1], mixed[2, -1, 0], mixed[3, middle, middle], mixed[-1] = np.nan, np.inf, -np.inf, np.nan
    if mixed.dtype.kind == "c" and case.rows > 1:
        mixed[2, -1, 0] = complex(1, np.inf)
    everything = RESULTS[case.subject]
    assert_only_these_fail(everything(mixed), ~np.isfinite(mixed).all((1, 2)), everything(good))


@cases(
    qr=[4, (3, 7), (7, 3), 13, (9, 14)],
    eigh=[3, 8, 13],
    jacobi=[4, 12],
    tridiagonal=[5],
    cholesky=[3, 8, 13],
    svd=[3, (3, 5), (13, 20)],
    lstsq=[(3, 5), (13, 20)],
)
def test_factorisations_find_a_non_finite_entry_anywhere(backend, case):
    """Even where no reflector or rotation is needed, and so none would carry it."""
    everything, read = RESULTS[case.subject], np.ones((case.rows, case.columns), bool)
    rows, columns = np.nonzero(read if case.subject in ("qr", "svd", "lstsq") else np.tril(read))
    for value, diagonal in [(np.nan, 1), (np.inf, 0)]:
        a = np.tile(np.eye(case.rows, case.columns, dtype=case.dtype) * diagonal, (len(rows), 1, 1))
        a[np.arange(len(a)), rows, columns] = value
        assert all((x == -1).all() if x.dtype == np.int32 else all_nan(x) for x in everything(a))


@cases(qr=[4, 13, (70, 45), 133])
def test_overflow_of_r_is_reported(backend, case):
    good = normal((17, case.rows, case.columns), case.dtype)
    mixed, bad = good.copy(), np.arange(17) % 2 == 1
    mixed[bad, :, 0] = np.finfo(case.dtype).max * 0.75
    assert_only_these_fail(RESULTS["qr"](mixed), bad, RESULTS["qr"](good))
    mixed[bad] = 0  # only R[0, 1] overflows
    mixed[bad, :3, :2] = np.array([[0, -0.9], [1, 0.8], [1, 0.8]]) * [1, float(np.finfo(case.dtype).max)]
    assert_only_these_fail(RESULTS["qr"](mixed), bad, RESULTS["qr"](good))


def test_check_names_the_first_bad_matrix(backend):
    a = well_conditioned(6, 3, np.float32).reshape(2, 3, 3, 3)
    assert same_bits(shoal.inv(a, check=True), shoal.inv(a))
    a[1, 2, 0, 0] = np.nan
    with pytest.raises(np.linalg.LinAlgError, match=r"inv: matrix \(1, 2\) has a NaN or an Inf"):
        shoal.inv(a, check=True)
    a[1, 0, :, 1] = 0
    with pytest.raises(np.linalg.LinAlgError, match="inv: matrix 0 is singular: pivot 2 is exactly zero"):
        shoal.inv(a[1], check=True)
