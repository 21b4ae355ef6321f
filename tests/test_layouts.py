"""Neither the memory that holds a matrix nor its neighbours change its result's bits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import shoal
from bench.accuracy import LIMIT, lu_ratio, solve_ratio
from tests.matrices import LAYOUTS, TYPES, cases, normal, same_bits, well_conditioned


def everything(a, b, arrange=LAYOUTS["row-major"]):
    (lu, piv), info = shoal.lu_factor(arrange(a), return_info=True)
    results = [lu, piv, info, shoal.pivots_to_permutation(piv, a.shape[-2])]
    if a.shape[-2] == a.shape[-1]:
        results += [shoal.solve(arrange(a), arrange(b)), shoal.lu_solve((lu, piv), arrange(b), trans=1)]
        results += [shoal.inv(arrange(a)), *shoal.slogdet(arrange(a))]
    return results


def all_same(first, second):
    return all(same_bits(one, other) for one, other in zip(first, second, strict=True))


def batch_for(n):
    """Whole groups and a partial one, in any regime."""
    return 263 if n <= 8 else 19


@cases([3, 8, (10, 6), 16, 35, 133])
def test_layouts(backend, case):
    batch = batch_for(case.rows)
    a, b = normal((batch, case.rows, case.columns), case.dtype), normal((batch, case.rows, 2), case.dtype)
    expected = everything(a, b)
    backend.junk = 0xFF
    for name, arrange in LAYOUTS.items():
        backend.arrange = arrange
        assert all_same(everything(a, b, arrange), expected), name


@cases([3, 8, 16, 35, 70, 133])
def test_in_place(backend, case):
    a = normal((batch_for(case.rows), case.rows, case.rows), case.dtype)
    b = normal((len(a), case.rows, 2), case.dtype)
    for arrange in (LAYOUTS["row-major"], LAYOUTS["column-major"]):
        lu, x = arrange(a), arrange(b)
        assert shoal.lu_factor(lu, overwrite_a=True)[0] is lu
        assert same_bits(lu, shoal.lu_factor(a)[0])
        assert shoal.solve_triangular(lu, x, overwrite_b=True) is x
        assert same_bits(x, shoal.solve_triangular(lu, b))
    expected = shoal.inv(a)
    backend.empty = lambda output, like: like
    assert shoal.inv(a) is a
    assert same_bits(a, expected)


@cases([3, 8, 16, 35, 64, 133])
def test_place_in_the_batch(backend, case):
    a = normal((batch_for(case.rows), case.rows, case.rows), case.dtype)
    a[::3] = np.triu(a[::3]) / case.rows - np.eye(case.rows)  # their zeros have signs too
    b = normal((len(a), case.rows, 1), case.dtype)
    expected = everything(a, b)
    order = np.random.default_rng(0).permutation(len(a))
    assert all_same(everything(a[order], b[order]), [result[order] for result in expected])
    if case.rows <= (64 if backend.is_gpu else 8):
        assert all_same(everything(a[-1:], b[-1:]), [result[-1:] for result in expected])


@cases([3, 13, 30])
def test_other_right_hand_sides(backend, case):
    a, b = normal((19, case.rows, case.rows), case.dtype), normal((19, case.rows, 70), case.dtype)
    assert same_bits(shoal.solve(a, b)[..., -1:], shoal.solve(a, b[..., -1:]))
    assert same_bits(shoal.solve(a, b)[..., ::-1], shoal.solve(a, b[..., ::-1]))


@cases([3, 16, 133])
def test_broadcasting(backend, case):
    n = case.rows
    a, b = well_conditioned(4, n, case.dtype)[:, None], normal((5, n, 2), case.dtype)
    full_a, full_b = (np.broadcast_to(x, (4, 5, *x.shape[-2:])) for x in (a, b))
    expected = shoal.solve(full_a.copy(), full_b.copy())
    assert same_bits(shoal.solve(full_a, full_b), expected)
    x, info = shoal.solve(a, b, return_info=True)
    assert (solve_ratio(a, b, x) < LIMIT).all()
    assert same_bits(info, np.zeros((4, 5), np.int32))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_sizes_of_zero(backend, dtype):
    for shape in [(0, 3, 3), (4, 0, 0), (2, 0, 5, 5), (4, 0, 3), (4, 3, 0), (1, 0, 2**30)]:
        (lu, piv), info = shoal.lu_factor(np.empty(shape, dtype), return_info=True)
        assert (lu.shape, piv.shape) == (shape, (*shape[:-2], min(shape[-2:])))
        assert same_bits(info, np.zeros(shape[:-2], np.int32))
        assert (shoal.pivots_to_permutation(piv, shape[-2]) == np.arange(shape[-2])).all()
    nothing = np.empty((4, 0, 0), dtype)
    assert (shoal.det(nothing) == 1).all()
    assert np.array(shoal.slogdet(nothing)).tolist() == [[1] * 4, [0] * 4]
    assert shoal.inv(nothing, check=True).shape == (4, 0, 0)
    assert shoal.solve(nothing, np.empty((4, 0, 5), dtype), check=True).shape == (4, 0, 5)
    for n in (3, 20, 140):
        x, info = shoal.solve(np.zeros((16, n, n), dtype), np.empty((16, n, 0), dtype), return_info=True)
        assert x.shape == (16, n, 0)
        assert (info == 1).all()


def test_any_shape_and_layout(backend):
    @settings(max_examples=300 if backend.name == "cpu" else 15)
    @given(
        batches=arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=4),
        rows=st.integers(1, 140),
        columns=st.integers(1, 140),
        right_hand_sides=st.integers(1, 20),
        dtype=st.sampled_from(TYPES),
        layouts=st.tuples(*[st.sampled_from(list(LAYOUTS))] * 3),
    )
    def holds(batches, rows, columns, right_hand_sides, dtype, layouts):
        for_a, for_b, backend.arrange = (LAYOUTS[name] for name in layouts)
        a = for_a(normal((*batches.input_shapes[0], rows, columns), dtype))
        lu, piv = shoal.lu_factor(a)
        flat = (a.reshape(-1, rows, columns), lu.reshape(-1, rows, columns), piv.reshape(-1, piv.shape[-1]))
        assert (lu_ratio(*flat) < LIMIT).all()
        n = min(rows, columns)
        b = for_b(normal((*batches.input_shapes[1], n, right_hand_sides), dtype))
        assert (solve_ratio(a[..., :n, :n], b, shoal.solve(a[..., :n, :n], b)) < LIMIT).all()

    holds()
