"""Neither the memory that holds a matrix nor its neighbours change its result's bits."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import shoal
from bench.accuracy import EIGH_LIMIT, LIMIT, eigh_ratios, lu_ratio, qr_ratios, solve_ratio
from tests.matrices import LAYOUTS, TYPES, cases, hermitian, in_type, normal, same_bits, well_conditioned
from tests.subjects import RESULTS

pytestmark = pytest.mark.sampled(9)


def all_same(first, second):
    return all(same_bits(one, other) for one, other in zip(first, second, strict=True))


def batch_for(backend, n):
    """Whole groups and a partial one, in any regime. A large matrix has a GPU block to itself."""
    if backend.name.startswith("emu") and n >= 64:
        return 4  # one more than emu32 has blocks
    return 263 if n <= 8 else 19


@cases(
    lu=[3, 8, (10, 6), 16, 35, 133],
    qr=[4, 8, (10, 6), (20, 33), 133],
    eigh=[3, 8, 13, 35, 133],
    jacobi=[20],
    cholesky=[
        3,
        *in_type(np.float32, 35, 260),
        *in_type(np.float64, 13),
        *in_type(np.complex128, 90, 133),
    ],
    svd=[
        *in_type(np.float32, 3, (13, 20)),
        *in_type(np.complex64, (20, 13)),
        *in_type(np.complex128, (100, 92)),
    ],
    full_svd=[*in_type(np.complex64, (3, 5)), *in_type(np.float64, (33, 12))],
    lstsq=[
        *in_type(np.float32, (5, 3)),
        *in_type(np.complex64, (20, 13)),
        *in_type(np.float64, (3, 5), (100, 92)),
    ],
)
@pytest.mark.sampled(16)
def test_layouts(backend, case):
    batch = batch_for(backend, case.rows)
    a, b = normal((batch, case.rows, case.columns), case.dtype), normal((batch, case.rows, 2), case.dtype)
    everything = RESULTS[case.subject]
    expected = everything(a, b)
    backend.junk = 0xFF
    for name, arrange in LAYOUTS.items():
        backend.arrange = arrange
        assert all_same(everything(a, b, arrange), expected), name


@cases([3, 8, 16, 35, 70, 133])
def test_in_place(backend, case):
    a = normal((batch_for(backend, case.rows), case.rows, case.rows), case.dtype)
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


@cases(
    qr=[4, (7, 3), (3, 7), 13, (70, 45), (20, 33), 129, (600, 20)],
    eigh=[3, 8, 13, 33, 129],
    jacobi=[17, 70],
    cholesky=[3, 13, 70, *in_type(np.complex128, 90, 129)],
    svd=[3, (3, 5), (20, 13), 33, *in_type(np.float64, (92, 100))],
    lstsq=[3, 33, *in_type(np.float64, 139)],
)
def test_any_matrix_result_may_replace_the_input(backend, case, monkeypatch):
    a = backend.affordable(normal((batch_for(backend, case.rows), case.rows, case.columns), case.dtype))
    everything, call = RESULTS[case.subject], backend.call
    expected = everything(a)

    def call_in_place(position, context, operation, options, arrays):
        for output in arrays[backend.inputs :][position : position + 1]:
            if output.shape == a.shape:
                output[...] = arrays[0]
                arrays = [output, *arrays[1:]]
        call(context, operation, options, arrays)

    for position in {"qr": (0, 1), "svd": (0, 2), "eigh": (1,), "jacobi": (1,)}.get(case.subject, (0,)):
        monkeypatch.setattr(backend, "call", partial(call_in_place, position))
        assert all_same(everything(a), expected), position


@cases(
    lu=[3, 8, 16, 35, 64, 133],
    qr=[4, (3, 7), 8, 13, (20, 33), 64, 133],
    eigh=[3, 8, 13, 33, 64, 133],
    jacobi=[4, 8, 17],
    tridiagonal=[5, 8],
    cholesky=[3, 8, 13, 64, *in_type(np.complex128, 129)],
    svd=[3, 8, (20, 13), *in_type(np.float32, 64), *in_type(np.float64, 139)],
    full_svd=[(5, 3), (12, 33)],
    lstsq=[(3, 5), (8, 5), (20, 13), (160, 7)],
)
def test_place_in_the_batch(backend, case):
    a = normal((batch_for(backend, case.rows), case.rows, case.columns), case.dtype)
    a[::3] = np.triu(a[::3]) / case.rows - np.eye(case.rows, case.columns)  # their zeros have signs too
    b = normal((len(a), case.rows, 1 if case.subject == "lu" else 2), case.dtype)
    everything = RESULTS[case.subject]
    expected = everything(a, b)
    order = np.random.default_rng(0).permutation(len(a))
    assert all_same(everything(a[order], b[order]), [result[order] for result in expected])
    if max(case.rows, case.columns) <= (64 if backend.is_gpu else 8):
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


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_qr_and_eigh_of_sizes_of_zero(backend, dtype):
    for shape in [(0, 3, 3), (4, 0, 0), (2, 0, 5, 5), (4, 0, 3), (4, 3, 0)]:
        a = np.empty(shape, dtype)
        modes = ["reduced", "raw", "complete"] if backend.name in ("cpu", "cuda") else ["reduced", "raw"]
        pairs = [(shoal.qr(a, mode, check=True), np.linalg.qr(a, mode)) for mode in modes]
        pairs += [
            ([shoal.qr(a, "r", check=True), shoal.orgqr(*shoal.geqrf(a), check=True)], np.linalg.qr(a)[::-1])
        ]
        if shape[-2] == shape[-1]:
            pairs += [(shoal.eigh(a, check=True), np.linalg.eigh(a))]
            pairs += [([shoal.eigvalsh(a, check=True)], [np.linalg.eigvalsh(a)])]
        assert all(all_same(ours, numpys) for ours, numpys in pairs), shape
    assert shoal.qr(np.empty((1, 0, 2**30), dtype), check=True).R.shape == (1, 0, 2**30)


@pytest.mark.only("cpu", "cuda", "emu32")
def test_cholesky_and_svd_of_sizes_of_zero(backend):
    dtype = np.complex128 if backend.name.startswith("cpu") else np.float32
    for shape in [(0, 3, 3), (4, 0, 0), (2, 0, 5, 5), (4, 0, 3), (4, 3, 0)]:
        a, b = np.empty(shape, dtype), np.ones((*shape[:-1], 2), dtype)
        pairs = [(shoal.svd(a, full, check=True), np.linalg.svd(a, full)) for full in (False, True)]
        pairs += [([shoal.svdvals(a, check=True)], [np.linalg.svdvals(a)])]
        expected = [
            np.linalg.pinv(a) @ b,
            b.real.sum(-2),
            np.zeros(shape[:-2], np.int32),
            np.linalg.svdvals(a),
        ]
        pairs += [(shoal.lstsq(a, b, check=True), expected)]
        if shape[-2] == shape[-1]:
            solutions = [shoal.solve(a, b, "pos", check=True), shoal.cho_solve((a, True), b, check=True)]
            pairs += [([shoal.cholesky(a, check=True), *solutions], [a, b, b])]
        for ours, theirs in pairs:
            for result, wanted in zip(ours, theirs, strict=True):
                np.testing.assert_array_equal(result, wanted, str(shape), strict=True)
    assert shoal.svd(np.empty((1, 0, 2**30), dtype), False, check=True).Vh.shape == (1, 0, 2**30)


def test_pinv_of_sizes_of_zero(backend):
    for batch, rows, columns in [(0, 3, 3), (4, 0, 0), (4, 0, 3), (4, 3, 0)]:
        inverse, info = shoal.pinv(np.empty((batch, rows, columns), np.float32), return_info=True)
        assert (inverse.shape, list(info)) == ((batch, columns, rows), [0] * batch)


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("n", [3, 20, 260])
def test_no_right_hand_sides_still_give_info_and_rank(backend, n):
    a, b = np.ones((6, n, n), np.float32), np.empty((6, n, 0), np.float32)
    x, info = shoal.solve(a, b, "pos", return_info=True)
    assert (x.shape, list(info)) == (b.shape, [2] * 6)
    x, residuals, rank, values = shoal.lstsq(a, b, check=True)
    assert (x.shape, residuals.shape, list(rank)) == (b.shape, (6, 0), [1] * 6)
    np.testing.assert_allclose(values[:, 0], n, rtol=1e-5)


@pytest.mark.only("cpu", "cuda")
def test_qr_and_eigh_of_any_shape_and_layout(backend):
    @settings(max_examples=150 if backend.name == "cpu" else 10)
    @given(
        batch=arrays.array_shapes(min_dims=0, max_dims=3, max_side=3),
        rows=st.integers(1, 70),
        columns=st.integers(1, 70),
        dtype=st.sampled_from(TYPES),
        layouts=st.tuples(*[st.sampled_from(list(LAYOUTS))] * 2),
        mode=st.sampled_from(["reduced", "complete"]),
        method=st.sampled_from(["auto", "jacobi", "tridiagonal"]),
    )
    def holds(batch, rows, columns, dtype, layouts, mode, method):
        arrange, backend.arrange = (LAYOUTS[name] for name in layouts)
        a, n = arrange(normal((*batch, rows, columns), dtype)), min(rows, columns)
        assert (qr_ratios(a, *shoal.qr(a, mode)) < LIMIT).all()
        square = a[..., :n, :n]
        assert (eigh_ratios(hermitian(square), *shoal.eigh(square, method=method)) < EIGH_LIMIT).all()

    holds()


@pytest.mark.thorough
def test_any_shape_and_layout(backend):
    @settings(max_examples={"cpu": 300, "emu32": 7, "emu64": 7}.get(backend.name, 15))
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
