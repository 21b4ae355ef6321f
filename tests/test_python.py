"""The Python interface, with NumPy arrays as users have them."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import LinAlgError
from numpy.testing import assert_allclose

import shoal
from tests.matrices import definite, normal, same_bits, well_conditioned

A = well_conditioned(5, 4, np.float64)
B = normal((5, 4, 2), np.float64)


def test_results_are_numpys_and_scipys():
    for a, b in [(A, B), (A, B[0, :, 0]), (A[0], B[0, :, 0]), (A[0], B)]:
        assert_allclose(shoal.solve(a, b), np.linalg.solve(a, b), strict=True)
    assert_allclose(shoal.inv(A), np.linalg.inv(A), strict=True)
    assert_allclose(shoal.det(A), np.linalg.det(A), strict=True)
    assert type(shoal.det(A[0])) is np.float64
    assert shoal.slogdet(A)._fields == np.linalg.slogdet(A)._fields
    ours, theirs = shoal.lu_factor(A[0]), scipy.linalg.lu_factor(A[0])
    assert_allclose(scipy.linalg.lu_solve(ours, B[0], 1), shoal.lu_solve(theirs, B[0], "T"))
    options = {"trans": "C", "lower": True, "unit_diagonal": True}
    assert_allclose(*(module.solve_triangular(A[0], B[0], **options) for module in (shoal, scipy.linalg)))


@pytest.mark.parametrize("a", [B, B.mT, A[0], [[1, 2], [3, 5]]], ids=["tall", "wide", "one", "list"])
def test_qr_is_numpys(a):
    for mode in ("reduced", "complete", "raw"):
        for ours, numpys in zip(shoal.qr(a, mode), np.linalg.qr(a, mode), strict=True):
            assert_allclose(ours, numpys, atol=1e-12, strict=True)
    assert_allclose(shoal.qr(a, "r"), np.linalg.qr(a, "r"), atol=1e-12, strict=True)
    assert shoal.qr(a)._fields == np.linalg.qr(a)._fields
    assert_allclose(shoal.ungqr(*shoal.geqrf(a)), np.linalg.qr(a).Q, atol=1e-12, strict=True)


@pytest.mark.parametrize("triangle", "LlUu")
def test_eigh_is_numpys(triangle):
    for a in (A, A[0] + 1j * A[1]):
        ours, numpys = shoal.eigh(a, UPLO=triangle), np.linalg.eigh(a, triangle)
        assert ours._fields == numpys._fields
        assert_allclose(ours.eigenvalues, numpys.eigenvalues, atol=1e-12, strict=True)
        assert_allclose(abs(ours.eigenvectors), abs(numpys.eigenvectors), atol=1e-12, strict=True)
        assert_allclose(shoal.eigvalsh(a, triangle), numpys.eigenvalues, atol=1e-12, strict=True)


def test_cholesky_is_numpys_and_scipys():
    a = definite(A / 8) + np.triu(A / 8, 1)  # the two triangles differ
    for upper in (False, True):
        factor = shoal.cholesky(a, upper=upper)
        assert_allclose(factor, np.linalg.cholesky(a, upper=upper), strict=True)
        for b in (B[0], B[0, :, 0]):
            theirs = scipy.linalg.cho_factor(a[0], lower=not upper)
            assert_allclose(shoal.cho_solve(theirs, b), scipy.linalg.cho_solve(theirs, b), strict=True)
    for options in ({"assume_a": "pos"}, {"assume_a": "positive definite", "lower": True}):
        for b in (B[0], B[0, :, 0]):
            assert_allclose(
                *(module.solve(a[0], b, **options) for module in (shoal, scipy.linalg)), strict=True
            )


@pytest.mark.parametrize("a", [B, B.mT, A[0] + 1j, [[1, 2], [3, 5]]], ids=["tall", "wide", "one", "list"])
def test_svd_and_pinv_are_numpys(a):
    for options in ({}, {"full_matrices": False}):
        ours, numpys = shoal.svd(a, **options), np.linalg.svd(a, **options)
        assert ours._fields == numpys._fields
        assert [(x.shape, x.dtype) for x in ours] == [(x.shape, x.dtype) for x in numpys]
    for pair in [(ours.S, numpys.S), (abs(ours.U), abs(numpys.U)), (abs(ours.Vh), abs(numpys.Vh))]:
        assert_allclose(*pair, atol=1e-12, strict=True)
    for values in (shoal.svd(a, compute_uv=False), shoal.svdvals(a)):
        assert_allclose(values, numpys.S, strict=True)
    for options in ({}, {"rcond": 0.6}, {"rtol": 0.6}):
        assert_allclose(shoal.pinv(a, **options), np.linalg.pinv(a, **options), atol=1e-12, strict=True)


@pytest.mark.parametrize("b", [A[0], A[0, 0], [1, 2, 3, 4j]], ids=["matrix", "vector", "list"])
def test_lstsq_is_numpys(b):
    for ours, numpys in zip(shoal.lstsq(B[0], b, rcond=None), np.linalg.lstsq(B[0], b), strict=True):
        assert_allclose(ours, numpys, strict=True)
        assert type(ours) is type(numpys)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ("i1", "f4", "f8"),
        ("?", "?", "f8"),
        ("f2", "f2", "f4"),
        ("f4", "f8", "f8"),
        ("f4", "c8", "c8"),
        ("c8", "f8", "c16"),
        (">f4", "<f4", "f4"),
        (">c16", ">i4", "c16"),
    ],
)
def test_types_are_promoted_as_numpy_does(first, second, result):
    x = shoal.solve(np.array([[0, 1], [1, 1]], first), np.array([1, 0], second))
    assert same_bits(x, np.array([-1, 1], result))


def test_lists():
    assert shoal.det([[0, 2], [3, 0]]) == -6
    assert shoal.pivots_to_permutation([2, 2], 3).tolist() == [2, 0, 1]
    assert shoal.pivots_to_permutation([2**32], 2).tolist() == [-1, -1]
    assert shoal.pivots_to_permutation([], 2).tolist() == [0, 1]


def test_awkward_arrays_give_the_same_bits():
    a = A.astype(np.complex64)
    unaligned = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    field = np.zeros(a.shape, [("value", a.dtype), ("weight", np.float32)])["value"]
    unaligned[...] = field[...] = a
    read_only = a.copy()
    read_only.flags.writeable = False
    for awkward in (unaligned, field, read_only, a.astype(a.dtype.newbyteorder()), np.ma.array(a)):
        assert same_bits(shoal.lu_factor(awkward)[0], shoal.lu_factor(a)[0])
    shoal.lu_factor(read_only, overwrite_a=True)
    assert same_bits(read_only, a)


def test_overlapping_arrays_are_not_overwritten():
    a, hankel = A.copy(), np.lib.stride_tricks.as_strided(B.copy(), (4, 4), (8, 8))
    assert same_bits(shoal.solve_triangular(a, a, overwrite_b=True), shoal.solve_triangular(A, A))
    assert same_bits(shoal.lu_factor(hankel, overwrite_a=True)[0], shoal.lu_factor(hankel)[0])
    assert same_bits(a, A)


def test_many_batch_dimensions():
    a, b = A[:4].reshape(2, 1, 1, 1, 1, 1, 2, 1, 4, 4), B[:3]
    x, info = shoal.solve(a, b, return_info=True)
    assert_allclose(x, np.linalg.solve(a, b), strict=True)
    assert info.shape == x.shape[:-2]


def test_strided_and_broadcast_inputs_are_not_copied():
    a = np.broadcast_to(normal((300, 1, 16, 16), np.float32)[::-1, :, ::2, ::2], (300, 300, 8, 8))
    tracemalloc.start()
    det = shoal.det(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < det.nbytes + 20_000


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: shoal.inv(B), LinAlgError, "inv: a is 4×2, expected a square matrix"),
        (lambda: shoal.det(A[0, 0]), LinAlgError, "det: a has 1 dimensions, expected at least 2"),
        (
            lambda: shoal.solve(A, B[..., 0]),
            ValueError,
            r"b has 5 rows, expected 4; a batch of vectors is b\[",
        ),
        (lambda: shoal.solve(A, B[:3]), ValueError, r"do not broadcast: a \(5,\), b \(3,\)"),
        (lambda: shoal.solve(A, B, "banded"), ValueError, "assume_a is 'banded'"),
        (lambda: shoal.inv(A.astype(np.longdouble)), TypeError, "a has type float128"),
        (lambda: shoal.solve(A, [["x"]]), TypeError, "b has type str"),
        (lambda: shoal.inv(np.ma.masked_less(A, 0)), TypeError, "a has masked entries"),
        (
            lambda: shoal.lu_solve((A, np.zeros((5, 3), int)), B),
            ValueError,
            "pivots has 3 entries, expected 4",
        ),
        (lambda: shoal.lu_solve((A, np.zeros((5, 4))), B), TypeError, "pivots has type float64"),
        (lambda: shoal.solve_triangular(A, B, trans=3), ValueError, "trans is 3"),
        (lambda: shoal.lu_factor(A * np.nan, check_finite=True), ValueError, "a has a NaN or an Inf"),
        (lambda: shoal.pivots_to_permutation([0, 1], 1), ValueError, "m is 1, expected at least 2"),
        (lambda: shoal.qr(A, "economic"), ValueError, "qr: mode is 'economic'"),
        (lambda: shoal.qr(A[0, 0], "raw"), LinAlgError, "qr: a has 1 dimensions"),
        (lambda: shoal.qr(A * np.nan, "r", check=True), LinAlgError, "qr: matrix 0 has a NaN or an Inf"),
        (lambda: shoal.orgqr(B, A[:, 0]), ValueError, "orgqr: tau has 4 entries, expected at most 2"),
        (lambda: shoal.orgqr(A, A[:3, 0]), ValueError, r"do not broadcast: h \(5,\), tau \(3,\)"),
        (lambda: shoal.eigh(B), LinAlgError, "eigh: a is 4×2, expected a square matrix"),
        (lambda: shoal.eigh(A, "both"), ValueError, "eigh: UPLO is 'both'"),
        (lambda: shoal.eigvalsh(A, method="qr"), ValueError, "eigvalsh: method is 'qr'"),
        (lambda: shoal.cholesky(B), LinAlgError, "cholesky: a is 4×2, expected a square matrix"),
        (
            lambda: shoal.cholesky([[1, 2], [2, 1]], check=True),
            LinAlgError,
            "cholesky: the matrix is not positive definite: its leading minor of order 2 is not",
        ),
        (lambda: shoal.solve(-abs(A), B, "pos", check=True), LinAlgError, "solve: matrix 0 is not positive"),
        (lambda: shoal.cho_solve(A[:2], B), TypeError, "c_and_lower is a ndarray, expected a pair"),
        (lambda: shoal.cho_solve((A, True), B.mT), ValueError, "cho_solve: b has 2 rows, expected 4"),
        (lambda: shoal.cho_solve((0 * A, True), B, check=True), LinAlgError, "pivot 1 is exactly zero"),
        (lambda: shoal.cho_solve((A, True), B * np.nan, check_finite=True), ValueError, "b has a NaN"),
        (lambda: shoal.svd(A[0, 0]), LinAlgError, "svd: a has 1 dimensions"),
        (lambda: shoal.svdvals(A * np.inf, check=True), LinAlgError, "svdvals: matrix 0 has a NaN or an Inf"),
        (lambda: shoal.pinv(A, 0.1, rtol=0.1), ValueError, "pinv: give rcond or rtol, not both"),
        (lambda: shoal.pinv(A, rtol=-1), ValueError, "pinv: rtol is -1, expected at least 0"),
        (lambda: shoal.pinv(A, [0.1] * 5), ValueError, "pinv: rcond is .*, expected one real number"),
        (lambda: shoal.lstsq(A, B, np.nan), ValueError, "lstsq: rcond is nan"),
        (lambda: shoal.lstsq(B.mT, B), ValueError, "lstsq: b has 4 rows, expected 2"),
        (lambda: shoal.lstsq(A, B[:3]), ValueError, r"do not broadcast: a \(5,\), b \(3,\)"),
        (lambda: shoal.lu_factor(np.empty((0, 2**31, 1))), ValueError, "a has a side of 2147483648"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_devices():
    assert shoal.devices()[0] == "cpu"
    with pytest.raises(RuntimeError, match=r"cannot use cuda:99: .*(driver is missing|GPUs is|no CUDA)"):
        shoal._library.Context("cuda:99")
