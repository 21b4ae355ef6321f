"""LAPACK's test ratios over every family of matrices, on both sides of each regime's boundaries."""

import numpy as np
import pytest
import scipy.linalg

import shoal
from bench.accuracy import LIMIT, det_ratio, inverse_ratio, lu_ratio, permutation, slogdet_ratio, solve_ratio
from tests.matrices import cases, low_rank, normal, regular_families, singular_families, well_conditioned

pytestmark = pytest.mark.sampled(7)

SQUARES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 23, 32, 33, 37, 48, 49, 64, 65, 96, 97, 128, 129]
OBLONGS = [
    (1, 5),
    (5, 1),
    (3, 7),
    (7, 3),
    (6, 40),
    (40, 6),
    (20, 33),
    (70, 45),
    (45, 70),
    (160, 7),
    (3, 300),
    (600, 20),
]
SOME_SQUARES = [2, 3, 5, 8, 13, 32, 40, 70, 170]


def transformed(a, trans):
    return [a, a.mT, a.mT.conj()][trans]


def passes(ratios):
    return (ratios < LIMIT).all()


@cases(SQUARES + OBLONGS)
def test_lu_factor(backend, case):
    shape = (case.rows, case.columns, case.dtype)
    singular, expected = singular_families(*shape)
    regular = regular_families(*shape)
    a = np.concatenate([singular, regular, low_rank(*shape)])
    (lu, piv), info = shoal.lu_factor(a, return_info=True)
    assert passes(lu_ratio(a, lu, piv))
    assert (piv >= np.arange(piv.shape[1])).all()
    assert (abs(np.tril(lu, -1)) <= 2**0.5 * 1.001).all()
    assert (info[: len(singular)] == expected).all()
    zeros = np.diagonal(lu, 0, 1, 2) == 0
    assert (info == np.where(zeros.any(1), zeros.argmax(1) + 1, 0)).all()
    assert (shoal.pivots_to_permutation(piv, case.rows) == permutation(piv, case.rows)).all()


@cases(SQUARES)
def test_solve(backend, case):
    a = regular_families(case.rows, case.rows, case.dtype)
    b = a @ normal((len(a), case.rows, 1), case.dtype)
    x, info = shoal.solve(a, b, return_info=True)
    assert passes(solve_ratio(a, b, x))
    assert not info.any()


@cases(SQUARES)
def test_inv(backend, case):
    a = regular_families(case.rows, case.rows, case.dtype)
    inverse, info = shoal.inv(a, return_info=True)
    assert passes(inverse_ratio(a, inverse))
    assert not info.any()


@cases(SOME_SQUARES)
def test_determinants(backend, case):
    a = regular_families(case.rows, case.rows, case.dtype)
    sign, logabsdet = shoal.slogdet(a)
    assert logabsdet.dtype == np.finfo(case.dtype).dtype
    assert passes(slogdet_ratio(a, sign, logabsdet))
    assert passes(det_ratio(a, shoal.det(a)))


@cases(SOME_SQUARES)
def test_lu_solve(backend, case):
    a = regular_families(case.rows, case.rows, case.dtype)
    factors = shoal.lu_factor(a)
    for trans in range(3):
        b = transformed(a, trans) @ normal((len(a), case.rows, 2), case.dtype)
        assert passes(solve_ratio(transformed(a, trans), b, shoal.lu_solve(factors, b, trans)))


@cases(SOME_SQUARES)
def test_pivots_may_count_from_1(backend, case):
    a, b = well_conditioned(3, case.rows, case.dtype), normal((3, case.rows, 2), case.dtype)
    lu, piv = shoal.lu_factor(a)
    expected = [piv + 1, shoal.lu_solve((lu, piv), b), shoal.pivots_to_permutation(piv, case.rows)]
    backend.context(a).call("set_pivot_base", 1)
    try:
        piv = shoal.lu_factor(a)[1]
        results = [piv.copy(), shoal.lu_solve((lu, piv), b), shoal.pivots_to_permutation(piv, case.rows)]
        piv[0, 0], piv[1, -1] = 0, -(2**31)
        assert list(shoal.lu_solve((lu, piv), b, return_info=True)[1]) == [-3, -3, 0]
    finally:
        backend.context(a).call("set_pivot_base", 0)
    assert all(map(np.array_equal, results, expected))


@cases(SOME_SQUARES)
def test_solve_triangular(backend, case):
    n = case.rows
    u = scipy.linalg.lu(regular_families(n, n, case.dtype))[2].astype(case.dtype)
    unit = np.triu(normal((5, n, n), case.dtype) / n, 1) + np.eye(n, dtype=case.dtype)
    for lower, trans, unit_diagonal in [(0, 0, 0), (1, 0, 0), (0, 2, 1), (1, 1, 1), (1, 2, 0)]:
        t = unit if unit_diagonal else u
        unread = np.tri(n, k=unit_diagonal - 1, dtype=bool)
        t, stored = (np.ascontiguousarray(m.mT if lower else m) for m in (t, np.where(unread, np.nan, t)))
        b = transformed(t, trans) @ normal((len(t), n, 1), case.dtype)
        x, info = shoal.solve_triangular(stored, b, trans, lower, unit_diagonal, return_info=True)
        assert passes(solve_ratio(transformed(t, trans), b, x))
        assert not info.any()


@cases([1, 2, 3, 4, 8, 12, 20, 50, 140])
def test_any_number_of_right_hand_sides(backend, case):
    for batch, columns in [(35, case.rows if case.rows < 10 else 3), (9, 11), (9, 37), (1, 1301)]:
        a, b = (
            normal((batch, case.rows, case.rows), case.dtype),
            normal((batch, case.rows, columns), case.dtype),
        )
        x, info = shoal.solve(a, b, return_info=True)
        assert passes(solve_ratio(a, b, x))
        assert not info.any()
    x = shoal.lu_solve(shoal.lu_factor(a), b.copy(), trans=2, overwrite_b=True)
    assert passes(solve_ratio(a.mT.conj(), b, x))


@pytest.mark.only("cpu")
@pytest.mark.parametrize("n", [65, 130])
def test_large_matrices_in_cpu_lanes(backend, n):
    """Only a large batch of them goes there."""
    a, b = normal((131, n, n), np.float32), normal((131, n, 1), np.float32)
    assert passes(lu_ratio(a, *shoal.lu_factor(a)))
    assert passes(solve_ratio(a, b, shoal.solve(a, b)))
    assert passes(inverse_ratio(a, shoal.inv(a)))


@cases([4, 8, 16, 32, 64, 128, 200])
def test_errors_are_as_small_as_lapacks(backend, case):
    n = case.rows
    a, b = normal((max(256 // n, 8), n, n), case.dtype), normal((max(256 // n, 8), n, 1), case.dtype, 1)
    factors = scipy.linalg.lu_factor(a)
    for ours, lapacks in [
        (lu_ratio(a, *shoal.lu_factor(a)), lu_ratio(a, *factors)),
        (solve_ratio(a, b, shoal.solve(a, b)), solve_ratio(a, b, scipy.linalg.lu_solve(factors, b))),
        (inverse_ratio(a, shoal.inv(a)), inverse_ratio(a, scipy.linalg.inv(a))),
    ]:
        assert np.median(ours) < 8 * max(np.median(lapacks), 0.1 / n)


@cases([4, 8, 16, 32, 64, 140])
def test_pivot_is_the_first_largest_entry(backend, case):
    """Ties everywhere, among rows that earlier steps have moved, in arithmetic that is exact."""
    n, rng = case.rows, np.random.default_rng(0)
    units = [1, -1, 1j, -1j, 0.5 + 0.5j] if np.dtype(case.dtype).kind == "c" else [1, -1]
    a = np.zeros((16, n, n), case.dtype)
    for matrix in a:
        rows = rng.permutation(n)
        for k in range(0, n, 2):
            matrix[rows[k : k + 2], k] = rng.choice(units, 2)
            matrix[rows[k], k + 1] = 1
    assert (shoal.lu_factor(a)[1] == scipy.linalg.lu_factor(a)[1]).all()


@cases([2, 16, 32, 64, 140])
def test_pivot_wins_by_one_ulp(backend, case):
    a = well_conditioned(16, case.rows, case.dtype)
    winners = np.arange(16) * 7 % case.rows
    a[:, :, 0] = 1
    a[np.arange(16), winners, 0] = -1 - np.finfo(case.dtype).eps
    assert (shoal.lu_factor(a)[1][:, 0] == winners).all()


@cases([3, 16, 64, 140])
@pytest.mark.parametrize("end", ["subnormal", "huge"])
def test_pivots_at_the_ends_of_the_range(backend, case, end):
    """The reciprocal of such a pivot overflows or is subnormal."""
    n, limits = case.rows, np.finfo(case.dtype)
    scale = limits.tiny / 64 if end == "subnormal" else limits.max / 2
    scale = np.ldexp(limits.dtype.type(1), np.frexp(scale)[1] - 1)
    unscaled = (np.eye(n) + np.eye(n, k=-1) / 2)[::-1].astype(case.dtype)
    a = np.tile(unscaled * scale, (16, 1, 1))
    lu, piv = shoal.lu_factor(a)
    assert (lu == (np.eye(n) * scale + np.eye(n, k=-1) / 2).astype(case.dtype)).all()
    assert (shoal.solve(a, a.sum(-1, keepdims=True)) == 1).all()
    assert (shoal.lu_solve((lu, piv), a.sum(-1, keepdims=True)) == 1).all()
    np.testing.assert_allclose(shoal.slogdet(a).logabsdet, n * np.log(float(scale)), rtol=4 * limits.eps)


@cases([2, 10, 32, 70, 140])
def test_rows_graded_across_the_whole_range(backend, case):
    """The ratio of two rows overflows, but nothing in the factors or the inverse does."""
    n, half = case.rows, np.finfo(case.dtype).maxexp * 0.6
    scales = 2.0 ** np.linspace(half, -half, n).round()
    plain = np.triu(normal((16, n, n), case.dtype)) / n + np.eye(n, dtype=case.dtype) * 3
    inverse = shoal.inv((plain * scales[:, None]).astype(case.dtype), check=True)
    assert passes(inverse_ratio(plain, (inverse * scales).astype(case.dtype)))


@cases([1, 16])
def test_solution_near_the_largest_number(backend, case):
    large = np.finfo(case.dtype).max * 0.75
    a, b = (
        np.tile(np.eye(case.rows, dtype=case.dtype) * 0.9, (16, 1, 1)),
        np.full(case.rows, large, case.dtype),
    )
    np.testing.assert_allclose(shoal.solve(a, b), large / 0.9, rtol=4 * np.finfo(case.dtype).eps)


@cases([4, 16, 140])
def test_det_survives_partial_products_out_of_range(backend, case):
    big = np.ldexp(1.0, np.finfo(case.dtype).maxexp - 8)
    values = np.repeat([big, 1 / big], case.rows // 2)
    a = np.array([np.diag(values), np.diag(values[::-1])] * 8, case.dtype)
    assert (shoal.det(a) == 1).all()


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_logarithms_across_the_range(backend, dtype):
    limits = np.finfo(dtype)
    values = np.concatenate([np.linspace(1, 2, 999), np.geomspace(limits.smallest_subnormal, 1e30, 999)])
    a = values.astype(dtype).reshape(-1, 1, 1)
    exact = np.log(a[:, 0, 0].astype(np.longdouble))
    error = abs(shoal.slogdet(a).logabsdet - exact)
    assert (error <= 3 * limits.eps * np.where(exact >= 0, exact, abs(exact) + 1)).all()
