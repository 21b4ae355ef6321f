"""eigh and the SVD in batches so small that several blocks of a GPU share each matrix."""

import numpy as np
import pytest
import scipy.linalg

import shoal
from bench import accuracy
from bench.accuracy import EIGH_LIMIT
from tests.matrices import TYPES, all_nan, follows_the_sign_rule, hermitian, low_rank, normal, same_bits
from tests.test_blocked import is_as_accurate, one, passes, shapes
from tests.test_lstsq import lstsq_ratios

F32, F64, C64, C128 = TYPES


def several(case, count):
    return normal((count, case.rows, case.columns), case.dtype)


@shapes((C64, 275, 275, "emu64"), (F32, 1101, 1101), (C128, 600, 600))
def test_eigh(backend, case):
    a = hermitian(one(case))
    values, vectors = shoal.eigh(a)
    lapacks = accuracy.eigh_ratios(a, *scipy.linalg.eigh(a, driver="evd"))
    assert is_as_accurate(accuracy.eigh_ratios(a, values, vectors), lapacks, case.rows)
    assert follows_the_sign_rule(vectors)


# The first overflows emu64's cache.
@pytest.mark.sampled(2)
@shapes((C128, 263, 259, "emu64"), (F32, 165, 203, "emu64"), (F64, 333, 601), (C64, 1500, 301))
def test_svd(backend, case):
    a = one(case)
    u, values, vh = shoal.svd(a, full_matrices=False)
    lapacks = accuracy.svd_ratios(a, *scipy.linalg.svd(a, full_matrices=False))
    assert is_as_accurate(accuracy.svd_ratios(a, u, values, vh), lapacks, max(a.shape))
    assert follows_the_sign_rule(vh.mT)


@shapes((F32, 150, 131, "emu64"), (C64, 500, 300), (F64, 257, 400))
def test_least_squares(backend, case):
    """The right-hand sides take two turns, and the second has one that is not finite."""
    a, b = one(case), one(case, min(case.rows, case.columns) // 2 + 3, 1)
    b[0, 1, -1] = np.inf
    x, residuals = shoal.lstsq(a, b)[:2]
    assert passes(lstsq_ratios(a, b[..., :-1], x[..., :-1], residuals[..., :-1]))
    assert not np.isfinite(x[..., -1]).any()
    assert passes(accuracy.pinv_ratios(a, shoal.pinv(a)), EIGH_LIMIT)


@pytest.mark.only("cuda")
@shapes((F32, 1001, 900), (C128, 450, 500))
def test_svd_of_more_than_the_cache_holds(backend, case):
    """Among them are rows so small that their products underflow."""
    a = several(case, 12)
    a[0] = 0
    a[1:3] = low_rank(case.rows, case.columns, case.dtype)
    a[3] = np.eye(case.rows, case.columns) + a[3] * np.finfo(case.dtype).tiny
    a[4] *= np.geomspace(1, np.finfo(case.dtype).tiny, case.columns)
    assert passes(accuracy.svd_ratios(a, *shoal.svd(a, full_matrices=False)), EIGH_LIMIT)


@pytest.mark.parametrize("function", [shoal.eigh, shoal.svd])
@shapes((F32, 530, 530), (C128, 300, 300))
def test_a_bad_matrix_and_the_order_change_no_other(backend, case, function):
    a = several(case, 3)
    expected = function(a[::-1])
    a[1, -1, 7] = np.nan
    results, info = function(a, return_info=True)
    assert list(info) == [0, -1, 0]
    for result, turned in zip(results, expected, strict=True):
        assert all_nan(result[1])
        assert same_bits(result[::2], turned[::-2])
