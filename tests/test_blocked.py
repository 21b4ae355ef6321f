"""Sizes that reach the blocked regime's windows and panels, in batches too small to fill a device."""

import numpy as np
import pytest
import scipy.linalg

import shoal
from bench import accuracy
from bench.accuracy import EIGH_LIMIT, LIMIT
from tests.matrices import TYPES, Case, all_nan, definite, follows_the_sign_rule, hermitian, normal
from tests.test_lstsq import lstsq_ratios

pytestmark = pytest.mark.sampled(2)

F32, F64, C64, C128 = TYPES


def shapes(*given):
    """Each is a type, rows, columns and perhaps an emulator. On emu64 one matrix is a small batch."""
    found = [Case(dtype, rows, columns, tuple(slow)) for dtype, rows, columns, *slow in given]
    return pytest.mark.parametrize("case", found, ids=str)


def one(case, columns=None, seed=0):
    return normal((1, case.rows, columns or case.columns), case.dtype, seed)


def passes(ratios, limit=LIMIT):
    return (ratios < limit).all()


def is_as_accurate(ours, lapacks, n):
    return (np.median(ours, -1) < 8 * np.maximum(np.median(lapacks, -1), 0.1 / n)).all()


SQUARES = [(F32, 512, 512), (F64, 513, 513), (C64, 259, 259), (C128, 300, 300)]
# A panel narrows with each doubling of its rows, and at last stays in memory.
TALL = [(F32, 1030, 70), (F64, 2100, 37), (F32, 8200, 11, "emu32"), (C128, 2100, 19)]


# The SVD's tree of spans has two levels, or three, whose last spans are short.
VERY_TALL = [
    (F64, 1601, 35, "emu64"),
    (C64, 40, 2100),
    (F32, 30011, 37),
    (C128, 5000, 3),
    (F64, 16385, 1),
    (F32, 20000, 1),
]


@shapes((F32, 290, 290, "emu64"), *SQUARES, *TALL, (F64, 140, 700), (F32, 1100, 1100))
def test_lu(backend, case):
    a = one(case)
    factors = scipy.linalg.lu_factor(a)
    lu, pivots = shoal.lu_factor(a)
    assert is_as_accurate(accuracy.lu_ratio(a, lu, pivots), accuracy.lu_ratio(a, *factors), case.columns)
    assert case.dtype in (F32, C64) or (pivots == factors[1]).all()
    if case.rows == case.columns:
        b = one(case, 70, 1)
        assert passes(accuracy.solve_ratio(a, b, shoal.solve(a, b)))
        assert passes(accuracy.solve_ratio(a.mT, b, shoal.lu_solve((lu, pivots), b, trans=1)))
        assert passes(accuracy.inverse_ratio(a, shoal.inv(a)))


@shapes((C128, 270, 270, "emu64"), *SQUARES)
def test_cholesky(backend, case):
    a, b = definite(one(case)), one(case, 3, 1)
    lapacks = accuracy.cholesky_ratio(a, np.linalg.cholesky(a))
    assert is_as_accurate(accuracy.cholesky_ratio(a, shoal.cholesky(a)), lapacks, case.rows)
    assert passes(accuracy.solve_ratio(a, b, shoal.solve(a, b, "pos", lower=True)))


@shapes((C128, 129, 129, "emu32"), (F64, 300, 300))
def test_cholesky_in_place_tells_failures_apart(backend, case):
    """The last NaN lies past the pivot that fails."""
    a = definite(normal((5, case.rows, case.rows), case.dtype))
    expected = shoal.cholesky(a[0])
    a[1, 0, 0] = a[2, 70, 70] = a[4, 70, 70] = -1
    a[3, 0, 0], a[4, -1, 100] = -np.inf, np.nan
    info = np.empty(5, np.int32)
    backend.inputs = 0
    backend.call(backend.context(a), "cholesky", (1,), [a, a, info])
    assert list(info) == [0, 1, 71, -1, -1]
    assert all_nan(a[1:])
    assert np.allclose(a[0], expected, rtol=1e-12, atol=1e-12)


@shapes(*SQUARES, *TALL, (F64, 140, 700))
def test_qr(backend, case):
    a = one(case)
    lapacks = accuracy.qr_ratios(a, *scipy.linalg.qr(a, mode="economic"))
    assert is_as_accurate(accuracy.qr_ratios(a, *shoal.qr(a)), lapacks, case.rows)


@shapes((F32, 210, 210, "emu64"), *SQUARES)
def test_eigh(backend, case):
    a = hermitian(one(case))
    values, vectors = shoal.eigh(a)
    lapacks = accuracy.eigh_ratios(a, *scipy.linalg.eigh(a, driver="evd"))
    assert is_as_accurate(accuracy.eigh_ratios(a, values, vectors), lapacks, case.rows)
    assert follows_the_sign_rule(vectors)


@shapes(*SQUARES, (F32, 1024, 64), (F64, 35, 900, "emu64"), (C64, 500, 200), (F64, 300, 190))
def test_svd_and_least_squares(backend, case):
    a, b = one(case), one(case, 2, 1)
    u, values, vh = shoal.svd(a, full_matrices=False)
    lapacks = accuracy.svd_ratios(a, *scipy.linalg.svd(a, full_matrices=False))
    assert is_as_accurate(accuracy.svd_ratios(a, u, values, vh), lapacks, max(a.shape))
    assert follows_the_sign_rule(vh.mT)
    assert passes(lstsq_ratios(a, b, *shoal.lstsq(a, b)[:2]))
    assert passes(accuracy.pinv_ratios(a, shoal.pinv(a)), EIGH_LIMIT)


@shapes(*VERY_TALL)
def test_very_tall_svd_and_least_squares(backend, case):
    a, b = one(case), one(case, 2, 1)
    u, values, vh = shoal.svd(a, full_matrices=False)
    assert passes(accuracy.svd_ratios(a, u, values, vh), EIGH_LIMIT)
    assert follows_the_sign_rule(vh.mT)
    x, residuals, *_ = shoal.lstsq(a, b)
    assert passes(lstsq_ratios(a, b, x, residuals))
    tolerance = 100 * np.finfo(a.dtype).eps
    assert np.allclose(accuracy.precise(shoal.pinv(a)) @ b, x, tolerance, tolerance)
