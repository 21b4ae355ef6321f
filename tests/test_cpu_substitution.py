"""The CPU's solves for a few right-hand sides, which read the factors where they lie."""

import numpy as np
import pytest

import shoal
from bench.accuracy import LIMIT, solve_ratio
from tests.matrices import LAYOUTS, TYPES, all_nan, normal, same_bits

pytestmark = [pytest.mark.only("cpu"), pytest.mark.parametrize("dtype", TYPES)]


def triangle(n, dtype, lower):
    a = normal((1, n, n), dtype) / n + 2 * np.eye(n, dtype=dtype)
    return np.tril(a) if lower else np.triu(a)


@pytest.mark.parametrize("lower", [False, True])
def test_every_length_in_every_layout(backend, dtype, lower):
    for n in (*range(9, 20), 31, 64, 83, 150):
        a, b = triangle(n, dtype, lower), normal((1, n, 1 + n % 3), dtype)
        x = shoal.solve_triangular(a, b, lower=lower, check=True)
        assert solve_ratio(a, b, x) < LIMIT
        unread = np.where(a == 0, np.nan, a)
        for name, arrange in LAYOUTS.items():
            assert same_bits(shoal.solve_triangular(arrange(unread), b, lower=lower), x), (n, name)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_entry_is_found_even_if_it_only_meets_zeros(backend, dtype, value):
    n, b = 83, np.zeros((1, 83, 1), dtype)
    for place in [(0, 0), (1, 0), (82, 0), (40, 17), (70, 69), (82, 82)]:
        a = triangle(n, dtype, True)
        a[0][place] = value
        for x, info in (
            shoal.solve_triangular(a, b, lower=True, return_info=True),
            shoal.solve_triangular(a, b, "T", lower=True, return_info=True),
            shoal.cho_solve((a, True), b, return_info=True),
            shoal.lu_solve((a, np.arange(n)), b, return_info=True),
        ):
            assert all_nan(x), place
            assert info == -1, place
