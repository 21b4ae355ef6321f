"""Least squares and the pseudo-inverse, at any rank."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

import shoal
from bench.accuracy import LIMIT, module_of, precise
from tests.matrices import LAYOUTS, TYPES, all_nan, cases, families_of_any_rank, in_type, normal, same_bits

pytestmark = pytest.mark.sampled(3)

SOME_SHAPES = [(3, 5), (8, 5), (20, 13), (13, 20), (160, 7), *in_type(np.float64, (92, 100))]
SHAPES = [1, 3, (5, 1), (1, 5), 33, *SOME_SHAPES, *in_type(np.float64, (900, 35), (35, 900))]
SHAPES += in_type(np.float32, 9, 10, (33, 3), (34, 3), 64, 65, (600, 20), 210)
SHAPES += in_type(np.complex64, 170) + in_type(np.complex64, 45, 46, on_gpu=False)


def lengths(x):
    return (abs(x) ** 2).sum(-2) ** 0.5


def norm(x):
    return lengths(lengths(x)[..., None])


def lstsq_ratios(a, b, x, residuals):
    """For each column of NumPy or PyTorch arrays, with r = b − A x: ‖Aᴴ r‖ / ‖A‖ and the error of ‖r‖,
    both over max(m, n) (‖A‖ ‖x‖ + ‖b‖) ulp. Norms are Euclidean, and so small a ‖r‖² may underflow."""
    xp, limits = module_of(a), module_of(a).finfo(a.dtype)
    a, b, x, residuals = map(precise, (a, b, x, residuals))
    rest, size = b - a @ x, norm(a)
    slope = lengths(a.mT.conj() @ rest) / (size + (size == 0))
    error = (abs(residuals**0.5 - lengths(rest)) - float(limits.tiny) ** 0.5).clip(0)
    bound = max(a.shape[-2:]) * (size * lengths(x) + lengths(b)) * float(limits.eps)
    return xp.stack([slope, error]) / (bound + (bound == 0))


def passes(a, b, result):
    return (lstsq_ratios(a, b, result.solution, result.residuals) < LIMIT).all()


def families(backend, case):
    found = families_of_any_rank(case.rows, case.columns, case.dtype)
    return backend.affordable(found[:: case.rows * case.columns * found.itemsize // 50_000 + 1])


def with_values(values, case):
    """Matrices that have these singular values."""
    wide, shapes = np.result_type(case.dtype, np.float64), [(case.rows,), (case.columns,)]
    u, v = (
        np.linalg.qr(normal((len(values), *n, values.shape[1]), wide, seed))[0]
        for seed, n in enumerate(shapes)
    )
    return (u * values[:, None] @ v.mT.conj()).astype(case.dtype)


def assert_close(ours, theirs, case, condition):
    ulps = LIMIT * max(case.rows, case.columns) * condition
    assert (norm(ours - theirs) <= ulps * np.finfo(case.dtype).eps * norm(theirs)).all()


@cases(lstsq=SHAPES)
def test_lstsq(backend, case):
    """The first column has an exact solution. The scale keeps both x and the residuals in range."""
    a, limits = families(backend, case), np.finfo(case.dtype)
    size = norm(precise(a))[..., None]
    size += size == 0
    exact = normal((len(a), case.columns, 1), case.dtype) / size
    b = np.concatenate([precise(a) @ exact, normal((len(a), case.rows, 1), case.dtype, 1)], -1)
    b, exact = (b * size**0.4).astype(case.dtype), exact * size**0.4
    result = shoal.lstsq(a, b, check=True)
    assert passes(a, b, result)
    cutoff, values = max(case.rows, case.columns) * limits.eps, result.singular_values
    rest = b[..., :1] - precise(a) @ result.solution[..., :1]
    assert (lengths(rest) < LIMIT * cutoff * size[..., 0] * lengths(exact)).all()
    assert (result.rank == (precise(values) > cutoff * precise(values[:, :1])).sum(1)).all()
    lapacks = np.linalg.svdvals(a)
    assert (abs(values - lapacks) / lapacks[:, :1].clip(limits.tiny) < LIMIT * cutoff).all()


@cases(lstsq=SHAPES)
def test_pinv_meets_the_moore_penrose_conditions(backend, case):
    a, limits = families(backend, case), np.finfo(case.dtype)
    largest = abs(a).max((1, 2))
    a = a[(largest == 0) | (largest > limits.tiny * 16)]  # the others' inverses overflow
    a, x = precise(a), precise(shoal.pinv(a, check=True))
    left, right = x @ a, a @ x
    bound = LIMIT * max(case.rows, case.columns) * limits.eps * norm(a) * norm(x)
    assert (norm(a @ left - a) <= bound * norm(a)).all()
    assert (norm(left @ x - x) <= bound * norm(x)).all()
    assert (norm(left - left.mT.conj()) <= bound).all()
    assert (norm(right - right.mT.conj()) <= bound).all()
    assert (x.any((1, 2)) == a.any((1, 2))).all()


@cases(lstsq=[3, 33, (8, 5), (13, 20), (160, 7), *in_type(np.float32, 65)])
def test_errors_are_as_small_as_lapacks(backend, case):
    a, b = normal((16, case.rows, case.columns), case.dtype), normal((16, case.rows, 2), case.dtype, 1)
    lapacks = np.array([scipy.linalg.lstsq(*system)[0] for system in zip(a, b, strict=True)])
    x, residuals, *_ = shoal.lstsq(a, b)
    ours, theirs = (np.median(lstsq_ratios(a, b, solution, residuals)[0]) for solution in (x, lapacks))
    assert ours < 8 * theirs


@cases(lstsq=SOME_SHAPES)
def test_rcond_sets_the_rank_and_the_solution_is_the_shortest(backend, case):
    """Each matrix has its own rank and scale."""
    k = min(case.rows, case.columns)
    ranks = np.array([k, 1, k // 2, k - 1, 2, k])[:, None]
    values = np.where(np.arange(k) < ranks, np.linspace(1, 0.25, k), 0.01) * np.logspace(-9, 9, 6)[:, None]
    a, b = with_values(values, case), normal((6, case.rows, 2), case.dtype)
    inverse = np.linalg.pinv(a.astype(np.result_type(a, np.float64)), 0.1)
    x, residuals, rank, _ = shoal.lstsq(a, b, 0.1, check=True)
    assert list(rank) == list(ranks[:, 0])
    assert_close(x, inverse @ b, case, 4)
    assert_close(shoal.pinv(a, 0.1, check=True), inverse, case, 4)
    errors = abs(residuals**0.5 - lengths(b - a @ inverse @ b)) / lengths(b)
    assert (errors < LIMIT * max(case.rows, case.columns) * np.finfo(case.dtype).eps).all()


@cases(lstsq=[(3, 5), (20, 13)])
def test_default_and_extreme_cutoffs(backend, case):
    eps, longer = float(np.finfo(case.dtype).eps), max(case.rows, case.columns)
    a, b = np.zeros((6, case.rows, case.columns), case.dtype), np.ones((6, case.rows, 2), case.dtype)
    a[:, 0, 0], a[:, 1, 1] = 1, np.array([1.1 * longer, 0.9 * longer, 1.1, 0.9, 0, 0]) * eps
    for rcond, kept in [(None, 1), (-1, 3), (0, 4)]:
        assert list(shoal.lstsq(a, b, rcond).rank) == [2] * kept + [1] * (6 - kept), rcond
    assert list(shoal.pinv(a)[:, 1, 1] != 0) == [True] + [False] * 5
    for rcond in (1, 1e300, np.inf):
        x, residuals, rank, _ = shoal.lstsq(a, b, rcond, check=True)
        assert not x.any()
        assert not rank.any()
        assert (residuals == case.rows).all()


@pytest.mark.only("cpu", "cuda")
def test_a_long_fit_in_single_precision_keeps_its_rank(backend):
    a = np.vander(np.linspace(0, 1, 300_000, dtype=np.float32), 4).astype(np.float32)
    x, _, rank, _ = shoal.lstsq(a, a @ np.float32([1, 2, 3, 4]))
    assert rank == 4
    assert_allclose(x, [1, 2, 3, 4], rtol=0.01)


@cases(lstsq=SOME_SHAPES)
def test_scales_at_the_ends_of_the_range_change_only_the_scale(backend, case):
    """Whole numbers times a power of two are exact, even where they are subnormal."""
    limits = np.finfo(case.dtype)
    a, b = (normal((1, case.rows, k), case.dtype, k).round() for k in (case.columns, 2))
    ups = np.ldexp(limits.dtype.type(1), [0, limits.maxexp - 3, limits.minexp - 10])[:, None, None]
    x, _, rank, _ = shoal.lstsq(a * ups, b * ups, check=True)
    assert (rank == rank[0]).all()
    assert_close(x, x[:1], case, 1)


@pytest.mark.only("cuda")
def test_the_batch_changes_no_bits_of_many_right_hand_sides(backend):
    a, b = normal((80, 20, 13), np.float32), normal((80, 20, 1100), np.float32, 1)
    assert all(
        same_bits(few, many[:2])
        for few, many in zip(shoal.lstsq(a[:2], b[:2]), shoal.lstsq(a, b), strict=True)
    )


@cases(lstsq=SOME_SHAPES)
def test_bad_right_hand_side_harms_only_its_column(backend, case):
    batch = 3 if case.rows > 64 else 7
    a, b = normal((batch, case.rows, case.columns), case.dtype), normal((batch, case.rows, 2), case.dtype)
    clean = shoal.lstsq(a, b)
    b[0, -1, 1], b[1, 0, 1] = np.nan, np.inf
    result = shoal.lstsq(a, b, check=True)
    assert not np.isfinite(result.solution[:2, :, 1]).all(1).any()
    assert not np.isfinite(result.residuals[:2, 1]).any()
    for ours, expected in zip(result[:2], clean[:2], strict=True):
        assert same_bits(ours[..., 0], expected[..., 0])
        assert same_bits(ours[2:], expected[2:])
    assert all(map(same_bits, result[2:], clean[2:]))


@cases(lstsq=[(3, 5), *in_type(np.complex64, (8, 5), (20, 13)), *in_type(np.float32, (13, 20), 65)])
@pytest.mark.usefixtures("many_threads")
def test_any_number_of_right_hand_sides(backend, case):
    """Those of a small batch are split into spans, and some are left over."""
    emulated = backend.name.startswith("emu")
    for batch, columns in [(2, 301)] if emulated else [(7, 1), (7, 37), (2, 1024), (1, 4301)]:
        a = normal((batch, case.rows, case.columns), case.dtype)
        b = normal((batch, case.rows, columns), case.dtype, 1)
        result = shoal.lstsq(a, b, check=True)
        assert passes(a, b, result)
        assert (result.rank == min(case.rows, case.columns)).all()
        assert_close(result.singular_values[..., None], np.linalg.svdvals(a)[..., None], case, 1)
    a[0, -1, -1] = np.nan
    (x, residuals, rank, values), info = shoal.lstsq(a, b, return_info=True)
    assert all(all_nan(result[0]) for result in (x, residuals, values))
    assert rank[0] == info[0] == -1


@pytest.mark.only("cpu", "cuda")
def test_one_to_nine_by_itself(backend):
    a = np.arange(1, 10).reshape(3, 3)
    for dtype in TYPES:
        x, _, rank, _ = shoal.lstsq(a.astype(dtype), a.astype(dtype))
        assert_allclose(x * 6, [[5, 2, -1], [2, 2, 2], [-1, 2, 5]], atol=1000 * np.finfo(dtype).eps)
        assert rank == 2


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("shape", [(5, 3), (20, 13)])
def test_broadcast_matrices_and_one_vector(backend, shape):
    a, b = normal((4, 1, *shape), np.float32), normal((5, shape[0], 1), np.float32)
    result = shoal.lstsq(a, b)
    assert [x.shape[:2] for x in result] == [(4, 5)] * 4
    assert passes(a, b, result)
    x, residuals, *_ = shoal.lstsq(a, b[0, :, 0])
    assert (x.shape, residuals.shape) == ((4, 1, shape[1]), (4, 1, 1))
    assert (lstsq_ratios(a, b[0], x[..., None], residuals) < LIMIT).all()


@pytest.mark.only("cpu")
def test_large_matrices_in_cpu_lanes(backend):
    """Only a large batch of them goes there."""
    a, b = normal((131, 90, 70), np.float32), normal((131, 90, 3), np.float32, 1)
    assert passes(a, b, shoal.lstsq(a, b, check=True))


@pytest.mark.only("cpu", "cuda")
def test_any_shape_rank_and_layout(backend):
    @settings(max_examples=100 if backend.name == "cpu" else 3)
    @given(
        batches=arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=3),
        sides=st.tuples(*[st.integers(1, 40)] * 4),
        dtype=st.sampled_from(TYPES),
        layouts=st.tuples(*[st.sampled_from(list(LAYOUTS))] * 3),
    )
    def holds(batches, sides, dtype, layouts):
        for_a, for_b, backend.arrange = (LAYOUTS[name] for name in layouts)
        (rows, columns, inner, count), (own, other) = sides, batches.input_shapes
        a = for_a(normal((*own, rows, inner), dtype) @ normal((*own, inner, columns), dtype, 1))
        b = for_b(normal((*other, rows, count), dtype, 2))
        assert passes(a, b, shoal.lstsq(a, b))

    holds()


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("dropped", [0, 3])
def test_residuals_are_the_least_even_where_the_solution_is_huge(backend, dropped):
    u, v = (np.linalg.qr(normal((n, n), np.float64))[0] for n in (80, 40))
    values = np.append(np.logspace(0, -4.8, 40 - dropped), [0] * dropped)
    a, b = u[:, :40] * values @ v, u[:, : 40 - dropped].sum(1) + 0.01 * u[:, 40]
    result = shoal.lstsq(a.astype(np.float32), b.astype(np.float32))
    assert result.rank == 40 - dropped
    assert result.residuals < 1e-3
