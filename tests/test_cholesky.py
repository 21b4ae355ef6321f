"""Cholesky and its solves over every definite family, on both sides of each regime's boundaries."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import shoal
from bench.accuracy import LIMIT, cholesky_ratio, solve_ratio
from shoal._call import Call
from tests.matrices import (
    LAYOUTS,
    TYPES,
    all_nan,
    cases,
    definite,
    definite_families,
    hermitian,
    in_type,
    normal,
    same_bits,
)

pytestmark = pytest.mark.sampled(2)

BOUNDARIES = [
    *in_type(np.float32, 11, 12, 65, 256, 257),
    *in_type(np.float64, 192, 193),
    *in_type(np.complex64, 192, 193),
    *in_type(np.complex128, 5, 6, 90, 128, 129),
    *in_type(np.float64, 65, on_gpu=False),
    *in_type(np.complex64, 45, 46, on_gpu=False),
    *in_type(np.complex128, 45, 46, on_gpu=False),
]
SOME_SIZES = [3, 13, 70, *in_type(np.complex128, 90, 129), *in_type(np.float32, 8, 257)]


def passes(ratios):
    return (ratios < LIMIT).all()


def systems(batch, case, columns=2):
    n = case.rows
    return definite(normal((batch, n, n), case.dtype)), normal((batch, n, columns), case.dtype, 1)


def solve_lower(a, b, **options):
    return shoal.solve(a, b, "pos", lower=True, **options)


@cases(cholesky=[1, 2, 3, 8, 9, 13, 32, 33, 64, 70, *BOUNDARIES])
def test_cholesky_and_its_solves(backend, case):
    a = definite_families(case.rows, case.dtype)
    a = backend.affordable(a[:: 3 if case.rows > 128 else 1])
    factor = shoal.cholesky(a, check=True)
    assert passes(cholesky_ratio(a, factor))
    diagonal = np.diagonal(factor, 0, 1, 2)
    assert ((diagonal.real > 0) & (diagonal.imag == 0)).all()
    a, factor = a[1:], factor[1:]  # a subnormal matrix has too few digits for this ratio
    b = a @ (normal((len(a), case.rows, 2), case.dtype) / 4)
    assert passes(solve_ratio(a, b, solve_lower(a, b, check=True)))
    assert passes(solve_ratio(a, b, shoal.cho_solve((factor, True), b, check=True)))


@cases(cholesky=[3, 8, 32, 64, 128, *in_type(np.float32, 257), *in_type(np.complex64, 193)])
def test_errors_are_as_small_as_lapacks(backend, case):
    n, batch = case.rows, max(256 // case.rows, 6)
    root, b = normal((batch, n, 2 * n), case.dtype), normal((batch, n, 2), case.dtype, 1)
    a = hermitian(root @ root.mT.conj())
    lapacks = scipy.linalg.cholesky(a, lower=True)
    x = np.array([scipy.linalg.cho_solve((c, True), own) for c, own in zip(lapacks, b, strict=True)])
    for ours, theirs in [
        (cholesky_ratio(a, shoal.cholesky(a)), cholesky_ratio(a, lapacks)),
        (solve_ratio(a, b, solve_lower(a, b)), solve_ratio(a, b, x)),
        (solve_ratio(a, b, shoal.cho_solve((lapacks.copy(), True), b)), solve_ratio(a, b, x)),
    ]:
        assert np.median(ours) < 8 * max(np.median(theirs), 0.1 / n)


@cases(cholesky=[1, *SOME_SIZES])
@pytest.mark.parametrize("lower", [True, False], ids=["lower", "upper"])
def test_only_one_triangle_is_read(backend, case, lower):
    n = case.rows
    a, b = systems(19 if n < 64 else 2, case)
    read = np.tri(n, dtype=bool) if lower else np.tri(n, dtype=bool).T

    def stored(x):
        return np.ascontiguousarray(np.where(read, x, np.nan))

    spoilt = stored(a)
    if a.dtype.kind == "c":
        spoilt.imag[:, np.arange(n), np.arange(n)] = np.resize([7, np.nan, np.inf], (len(a), n))
    factor = shoal.cholesky(spoilt, not lower, check=True)
    assert passes(cholesky_ratio(a, factor if lower else factor.mT.conj()))
    assert passes(solve_ratio(a, b, shoal.solve(spoilt, b, "pos", lower=lower, check=True)))
    assert passes(solve_ratio(a, b, shoal.cho_solve((stored(factor), lower), b, check=True)))


@cases(cholesky=[1, *SOME_SIZES])
def test_matrices_that_are_not_definite(backend, case):
    n = case.rows
    good, b = systems(11, case)
    mixed, minors = good.copy(), [0, n // 2, n - 1]
    for index, minor in enumerate(minors):
        mixed[2 * index, minor, minor] = -1
        mixed[6 + index, minor] = mixed[6 + index, :, minor] = 0
    mixed[4, -1, -1] = 1e-3 if n > 1 else -1  # only the elimination makes it negative
    mixed[9] = 1  # semi-definite
    potrf = scipy.linalg.get_lapack_funcs("potrf", dtype=case.dtype)
    expected = np.array([potrf(matrix, lower=True)[1] for matrix in mixed])
    assert list(expected[[0, 2, 6, 7, 8]] - 1) == minors[:2] + minors
    if n > 1:
        mixed[3, 0, 0], mixed[3, -1, -1], expected[3] = -1, np.nan, -1  # past the pivot that fails
    for operation in (shoal.cholesky, lambda a, **options: solve_lower(a, b, **options)):
        result, info = operation(mixed, return_info=True)
        assert list(info) == list(expected)
        assert all_nan(result[info != 0])
        assert same_bits(result[[1, 5, 10]], operation(good)[[1, 5, 10]])


@cases(cholesky=SOME_SIZES)
def test_cho_solve_takes_any_diagonal_but_zero(backend, case):
    n = case.rows
    b = normal((7, n, 2), case.dtype)
    factor = np.tril(normal((7, n, n), case.dtype)) / n - 3 * np.eye(n, dtype=case.dtype)
    factor[1, 0, 0] = factor[2, n // 2, n // 2] = factor[2:4, -1, -1] = 0
    factor[5, -1, 0] = np.inf
    x, info = shoal.cho_solve((factor, True), b, return_info=True)
    assert list(info) == [0, 1, n // 2 + 1, n, 0, -1, 0]
    assert all_nan(x[info != 0])
    factor = factor[info == 0].astype(np.result_type(case.dtype, np.float64))
    assert passes(solve_ratio((factor @ factor.mT.conj()).astype(case.dtype), b[info == 0], x[info == 0]))


@cases(cholesky=SOME_SIZES)
def test_solves_in_place_and_with_bad_right_hand_sides(backend, case):
    def in_place(function, matrices, b):
        call = Call(function, a=matrices, b=b)
        x, info = call.solve([call.square("a")], (1,), overwrite=True, with_info=True)
        assert x is b
        assert not info.any()
        return x

    a, b = systems(6, case)
    factor, spoilt = np.ascontiguousarray(np.linalg.cholesky(a)), b.copy()
    spoilt[0, -1, 1], spoilt[1, 0, 1] = np.nan, np.inf
    for x, clean in [
        (in_place("solve_positive", a, spoilt.copy()), solve_lower(a, b)),
        (shoal.cho_solve((factor, True), spoilt, True, check=True), shoal.cho_solve((factor, True), b)),
    ]:
        assert not np.isfinite(x[:2, :, 1]).all(1).any()
        assert same_bits(x[..., 0], clean[..., 0])
        assert same_bits(x[2:], clean[2:])
    assert x is spoilt


@cases(cholesky=[3, *in_type(np.float64, 13), *in_type(np.complex64, 70), *in_type(np.complex128, 90, 129)])
@pytest.mark.usefixtures("many_threads")
def test_any_number_of_right_hand_sides(backend, case):
    """Those of a small batch are split into spans, and some are left over."""
    emulated = backend.name.startswith("emu")
    for batch, columns in [(1, 301)] if emulated else [(7, 1), (7, 37), (1, 1301), (2, 1024)]:
        a, b = systems(batch, case, columns)
        x = solve_lower(a, b, check=True)
        assert passes(solve_ratio(a, b, x))
    if not emulated:
        factor = shoal.cholesky(a)
        assert passes(solve_ratio(a, b, shoal.cho_solve((factor, True), b.copy(), overwrite_b=True)))
    a[0, -1, -1] = -1
    x, info = solve_lower(a, b, return_info=True)
    assert list(info) == [case.rows, 0][:batch]
    assert all_nan(x[0])


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("n", [3, 13])
@pytest.mark.parametrize("lower", [True, False])
def test_broadcast_matrices(backend, n, lower):
    """The larger ones are factored once, and still give each system its `info`."""
    a, b = definite(normal((4, 1, n, n), np.complex64)), normal((5, n, 2), np.complex64)
    a[1, 0, 1, 1], a[2, 0, 1, 1] = -1, np.nan
    x, info = shoal.solve(a, b, "pos", lower=lower, return_info=True)
    assert same_bits(info, np.int32([[0], [2], [-1], [0]]).repeat(5, 1))
    assert all_nan(x[1:3])
    assert passes(solve_ratio(a[::3], b, x[::3]))
    with pytest.raises(np.linalg.LinAlgError, match=r"solve: matrix \(1, 0\) is not positive definite"):
        shoal.solve(a, b, "pos", lower=lower, check=True)


@cases(cholesky=SOME_SIZES)
def test_pivots_at_the_ends_of_the_range(backend, case):
    """The reciprocal of such a pivot overflows or is subnormal. The factors have few digits."""
    n, limits = case.rows, np.finfo(case.dtype)
    roots = 2.0 ** np.resize([limits.minexp // 2 - 4, limits.maxexp // 2 - 1], (6, 1, 1))
    exact = (np.eye(n) + np.eye(n, k=-1) / 2) * roots
    a = (exact @ exact.mT).astype(case.dtype)
    np.testing.assert_allclose(shoal.cholesky(a, check=True), exact, rtol=4 * limits.eps)
    x = solve_lower(a, a[..., :2].copy(), check=True)
    np.testing.assert_allclose(x, np.tile(np.eye(n, 2), (6, 1, 1)), atol=LIMIT * limits.eps)


@pytest.mark.only("cpu")
def test_large_matrices_in_cpu_lanes(backend):
    """Only a large batch of them goes there."""
    a, b = definite(normal((131, 100, 100), np.float32)), normal((131, 100, 3), np.float32)
    factor = shoal.cholesky(a, check=True)
    assert passes(cholesky_ratio(a, factor))
    assert passes(solve_ratio(a, b, shoal.solve(a, b, "pos")))
    assert passes(solve_ratio(a, b, shoal.cho_solve((factor, True), b)))


@pytest.mark.only("cpu", "cuda")
def test_any_shape_and_layout(backend):
    @settings(max_examples=100 if backend.name == "cpu" else 3)
    @given(
        batches=arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=3),
        n=st.integers(1, 70),
        columns=st.integers(1, 20),
        dtype=st.sampled_from(TYPES),
        layouts=st.tuples(*[st.sampled_from(list(LAYOUTS))] * 3),
        lower=st.booleans(),
    )
    def holds(batches, n, columns, dtype, layouts, lower):
        for_a, for_b, backend.arrange = (LAYOUTS[name] for name in layouts)
        a = for_a(definite(normal((*batches.input_shapes[0], n, n), dtype)))
        b = for_b(normal((*batches.input_shapes[1], n, columns), dtype))
        factor = shoal.cholesky(a, not lower)
        assert passes(cholesky_ratio(a, factor if lower else factor.mT.conj()))
        assert passes(solve_ratio(a, b, shoal.solve(a, b, "pos", lower=lower)))

    holds()


def test_factors_from_scipy():
    a, b = np.array([[[4.0, 2], [2, 3]], [[2, 1], [1, 2]]]), np.ones((2, 1))
    c, lower = scipy.linalg.cho_factor(a)
    assert passes(solve_ratio(a, b, shoal.cho_solve((c, lower), b)))
    with pytest.raises(ValueError, match="the same for the whole batch"):
        shoal.cho_solve((c, [True, False]), b)
