"""Triangular solves that fail as BLAS's do."""

import numpy as np
import pytest

import shoal
from tests.kernel_families import trsm
from tests.matrices import normal, same_bits


@pytest.mark.parametrize(("dtype", "lower", "op"), [(np.float32, True, 0), (np.complex128, False, 2)])
def test_rows_before_a_failure_are_solved(backend, dtype, lower, op):
    a, b = normal((300, 3, 3), dtype) + 4 * np.eye(3, dtype=dtype), normal((300, 3, 2), dtype, 1)
    expected = shoal.solve_triangular(a, b, op, lower)
    a[[1, 299], 2, 2] = 0
    x, info = trsm(a, b, lower, op)
    assert np.flatnonzero(info).tolist() == [1, 299]
    assert same_bits(x[info == 0], expected[info == 0])
    np.testing.assert_allclose(x[:, :2], expected[:, :2], atol=50 * np.finfo(dtype).eps)
    assert not np.isfinite(x[info != 0, 2]).any()
