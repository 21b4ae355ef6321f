"""The SVD over every family of matrices, on both sides of each regime's boundaries."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

import shoal
from bench.accuracy import EIGH_LIMIT, svd_ratios
from tests.matrices import (
    LAYOUTS,
    TYPES,
    all_nan,
    bidiagonal_families,
    cases,
    families_of_any_rank,
    follows_the_sign_rule,
    in_type,
    normal,
)

pytestmark = pytest.mark.sampled(2)

SHAPES = [1, 2, 3, 4, 8, 9, 33, (1, 5), (5, 1), (3, 5), (8, 5), (20, 13), (13, 20), (160, 7)]
BOUNDARIES = [
    *in_type(
        np.float32, 10, 13, 17, 32, 64, 65, (33, 3), (34, 3), (2, 300), (600, 20), (3500, 18), 209, 210, 240
    ),
    *in_type(np.float64, 7, 10, 64, (92, 100), 138, 139),
    *in_type(np.complex64, (70, 45), 170),
    *in_type(np.complex128, (66, 220), (30, 700)),
    *in_type(np.float64, 65, on_gpu=False),
    *in_type(np.complex64, 45, 46, on_gpu=False),
    *in_type(np.complex128, 45, 46, on_gpu=False),
]


def passes(a, u, s, vh):
    return (svd_ratios(a, u, s, vh) < EIGH_LIMIT).all()


def families(case):
    """Large matrices take the families by turns, since checking them is slow."""
    shape = (case.rows, case.columns, case.dtype)
    found = np.concatenate([families_of_any_rank(*shape), bidiagonal_families(*shape)])
    step = case.rows * case.columns * found.itemsize // 50_000 + 1
    return found[case.rows % step :: step]


def values_agree(values, others, case):
    limits = np.finfo(case.dtype)
    errors = abs(values - others).max(1) / others[:, 0].clip(limits.tiny)
    return (errors < EIGH_LIMIT * max(case.rows, case.columns) * limits.eps).all()


@cases(svd=SHAPES + BOUNDARIES)
def test_svd(backend, case):
    a = backend.affordable(families(case))
    u, s, vh = shoal.svd(a, full_matrices=False, check=True)
    assert passes(a, u, s, vh)
    assert follows_the_sign_rule(vh.mT)
    alone = shoal.svdvals(a, check=True)
    assert (alone[:, :-1] >= alone[:, 1:]).all()
    assert not np.signbit([s, alone]).any()
    assert values_agree(alone, s, case)


@cases(
    full_svd=[
        (5, 1),
        (5, 3),
        (3, 5),
        (33, 12),
        (12, 33),
        *in_type(np.float32, (1, 20), (130, 9), (260, 9), (9, 260)),
    ]
)
def test_full_matrices(backend, case):
    step = 1 if max(case.rows, case.columns) <= 64 else 20 if backend.name.startswith("emu") else 4
    a = families(case)[::step].copy()
    u, s, vh = shoal.svd(a, check=True)
    assert (u.shape[1:], vh.shape[1:]) == ((case.rows,) * 2, (case.columns,) * 2)
    assert passes(a, u, s, vh)
    assert follows_the_sign_rule(vh.mT)
    assert follows_the_sign_rule(u[..., s.shape[1] :])


@cases(svd=[2, 4, 8, 33, (160, 7), (13, 20), *in_type(np.float32, 64, 210), *in_type(np.float64, 64, 139)])
def test_errors_are_as_small_as_lapacks(backend, case):
    n = max(case.rows, case.columns)
    a = normal((max(256 // n, 6 if n < 100 else 3), case.rows, case.columns), case.dtype)
    ours = svd_ratios(a, *shoal.svd(a, full_matrices=False))
    lapacks = svd_ratios(a, *scipy.linalg.svd(a, full_matrices=False))
    assert (ours < EIGH_LIMIT).all()
    assert (np.median(ours, -1) < 8 * np.median(lapacks, -1).clip(0.1 / n)).all()


@cases(svd=[3, (20, 13), *in_type(np.float32, 65)])
def test_value_out_of_range_is_infinite(backend, case):
    limits = np.finfo(case.dtype)
    a = np.full((6, case.rows, case.columns), limits.max * 0.75, case.dtype)
    u, s, vh = shoal.svd(a, full_matrices=False, check=True)
    for values in (s, shoal.svdvals(a, check=True)):
        assert (values[:, 0] == np.inf).all()
        assert np.isfinite(values[:, 1:]).all()
    assert_allclose(u[..., 0], case.rows**-0.5, rtol=EIGH_LIMIT * case.rows * limits.eps)
    assert_allclose(vh[:, 0], case.columns**-0.5, rtol=EIGH_LIMIT * case.rows * limits.eps)


@pytest.mark.only("cpu", "cuda")
def test_ones_with_an_inf(backend):
    a = np.ones((3, 3))
    a[0, 0] = np.inf
    results, info = shoal.svd(a, return_info=True)
    assert all(map(all_nan, results))
    assert info == -1


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("n", [2, 12])
def test_first_of_nearly_equal_entries_is_positive(backend, n):
    """The later entry is larger by 0.05%, and then by 0.2%."""
    for ratio, leader in [(1.0005, 0), (1.002, -1)]:
        direction = np.zeros(n)
        direction[[0, -1]] = 1, -ratio
        row = shoal.svd(np.outer(np.ones(n), direction)).Vh[0]
        assert_allclose(row, direction / np.linalg.norm(direction) * np.sign(direction[leader]), atol=1e-12)


@pytest.mark.only("cpu")
@pytest.mark.parametrize("dtype", TYPES)
def test_every_family_alone(backend, dtype):
    """Too few matrices to fill the lanes go to LAPACK."""
    for a in [*families_of_any_rank(9, 14, dtype), *bidiagonal_families(14, 9, dtype)]:
        u, s, vh = shoal.svd(a, check=True)
        assert passes(a, u, s, vh)
        assert follows_the_sign_rule(vh.mT)
        assert follows_the_sign_rule(u[:, len(s) :])


@pytest.mark.only("cpu")
def test_large_matrices_in_cpu_lanes(backend):
    """Only a large batch of them goes there."""
    shape = (90, 70, np.float32)
    a = np.resize(np.concatenate([families_of_any_rank(*shape), bidiagonal_families(*shape)]), (131, 90, 70))
    assert passes(a, *shoal.svd(a, check=True))


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("shape", [(3, 70_000, 3), (3, 3, 70_000), (2, 300, 300)])
def test_long_and_large_matrices(backend, shape):
    a = normal(shape, np.float32)
    assert passes(a, *shoal.svd(a, full_matrices=False))


@pytest.mark.only("cpu", "cuda")
def test_any_shape_and_layout(backend):
    @settings(max_examples=100 if backend.name == "cpu" else 3)
    @given(
        batch=arrays.array_shapes(min_dims=0, max_dims=3, max_side=3),
        rows=st.integers(1, 50),
        columns=st.integers(1, 50),
        dtype=st.sampled_from(TYPES),
        layouts=st.tuples(*[st.sampled_from(list(LAYOUTS))] * 2),
        full=st.booleans(),
    )
    def holds(batch, rows, columns, dtype, layouts, full):
        arrange, backend.arrange = (LAYOUTS[name] for name in layouts)
        a = arrange(normal((*batch, rows, columns), dtype))
        assert passes(a, *shoal.svd(a, full))

    holds()
