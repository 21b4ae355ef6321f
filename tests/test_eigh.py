"""Each method of eigh over every family of matrices, on both sides of each regime's boundaries."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import shoal
from bench.accuracy import EIGH_LIMIT, eigh_ratios
from shoal._call import REAL_TYPES, Call
from shoal._eigh import METHODS, TRIANGLES
from tests.matrices import (
    all_nan,
    cases,
    follows_the_sign_rule,
    hermitian,
    hermitian_families,
    normal,
    same_bits,
)
from tests.subjects import EIGH_METHODS

pytestmark = pytest.mark.sampled(2)

every_method = pytest.mark.parametrize("method", METHODS)


def passes(a, values, vectors):
    return (eigh_ratios(a, values, vectors) < EIGH_LIMIT).all()


def jacobi(function, a, tolerance=0.0, most_sweeps=0):
    """The C function's results and `info`."""
    call, n = Call(function, a=a), a.shape[-1]
    results = [((n,), REAL_TYPES[call.type]), ((n, n), call.type)][: 2 if function == "eigh" else 1]
    options = (TRIANGLES["L"], METHODS["jacobi"], tolerance, most_sweeps)
    return call.run([call.square("a")], results, options=options, with_info=True)


@cases(
    eigh=[1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 16, 17, 24, 32, 33, 48, 64, 65, 96, 97, 128, 129],
    jacobi=[1, 2, 4, 8, 9, 17, 33, 64],
    tridiagonal=[1, 2, 3, 5, 8],
)
def test_eigh(backend, case):
    a, method = backend.affordable(hermitian_families(case.rows, case.dtype)), EIGH_METHODS[case.subject]
    values, vectors = shoal.eigh(a, method=method, check=True)
    assert passes(a, values, vectors)
    assert follows_the_sign_rule(vectors)
    alone = shoal.eigvalsh(a, method=method, check=True)
    limits = np.finfo(case.dtype)
    assert (alone[:, :-1] <= alone[:, 1:]).all()
    assert (
        abs(alone - values).max(1) / abs(values).max(1).clip(limits.tiny)
        < EIGH_LIMIT * case.rows * limits.eps
    ).all()


@cases(eigh=[3, 4, 8, 16, 32, 64, 128, 200], jacobi=[8, 32, 130], tridiagonal=[4, 8])
def test_errors_are_as_small_as_lapacks(backend, case):
    n = case.rows
    a = hermitian(normal((max(256 // n, 3), n, n), case.dtype))
    ours = eigh_ratios(a, *shoal.eigh(a, method=EIGH_METHODS[case.subject]))
    lapacks = eigh_ratios(a, *scipy.linalg.eigh(a, driver="ev"))
    assert (ours < EIGH_LIMIT).all()
    assert (np.median(ours, -1) < 8 * np.median(lapacks, -1).clip(0.1 / n)).all()


@cases(eigh=[1, 3, 8, 13, 32, 70, 133], jacobi=[4, 20], tridiagonal=[4])
@pytest.mark.parametrize("triangle", "LU")
def test_only_one_triangle_is_read(backend, case, triangle):
    n, method = case.rows, EIGH_METHODS[case.subject]
    a = hermitian(normal((19 if n < 100 else 3, n, n), case.dtype))
    read = np.tri(n, dtype=bool) if triangle == "L" else np.tri(n, dtype=bool).T
    stored = np.ascontiguousarray(np.where(read, a, np.nan))
    if a.dtype.kind == "c":
        stored.imag[:, np.arange(n), np.arange(n)] = np.resize([7, np.nan, np.inf], (len(a), n))
    values, vectors = shoal.eigh(stored, triangle, method, check=True)
    assert passes(a, values, vectors)
    assert follows_the_sign_rule(vectors)
    assert all(map(same_bits, (values, vectors), shoal.eigh(a, triangle, method)))
    if not backend.name.startswith("emu"):
        assert passes(a, shoal.eigvalsh(stored, triangle, method, check=True), vectors)


@cases(jacobi=[4, 8, 17, 40, 130])
def test_jacobi_fails_at_its_cap_for_that_matrix_alone(backend, case):
    n = case.rows
    a = hermitian(normal((19 if n < 100 else 4, n, n), case.dtype))
    a[::2] *= np.eye(n, dtype=case.dtype)
    for function in ("eigh", "eigvalsh"):
        *capped, info = jacobi(function, a, most_sweeps=1)
        assert list(info) == [0, -2] * (len(a) // 2) + [0] * (len(a) % 2)
        for result, expected in zip(capped, jacobi(function, a[::2].repeat(2, 0)[: len(a)]), strict=False):
            assert all_nan(result[1::2])
            assert same_bits(result[::2], expected[::2])
    with pytest.raises(np.linalg.LinAlgError, match="eigh: matrix 1 did not converge"):
        Call("eigh", a=a).finish(capped, info, check=True, return_info=False)


@cases(jacobi=[4, 8, 17, 40])
def test_jacobi_stops_at_its_tolerance(backend, case):
    """It is relative to the largest entry, at any scale."""
    n, tolerance = case.rows, 0.05
    a = hermitian(normal((18, n, n), case.dtype))
    scales = np.resize([1, 2.0**-60, 2.0**60], (len(a), 1, 1)).astype(a.real.dtype)
    _, vectors, info = jacobi("eigh", a * scales, tolerance)
    assert not info.any()
    left = abs(vectors.mT.conj() @ a @ vectors * (1 - np.eye(n))).max((1, 2)) / abs(a).max((1, 2))
    assert left.max() < tolerance * 1.01
    assert left.max() > 1000 * np.finfo(case.dtype).eps


@cases(jacobi=[4, 17, 40])
def test_jacobi_converges_when_asked_for_more_than_the_type_has(backend, case):
    n, eps = case.rows, np.finfo(case.dtype).eps
    unitary = np.linalg.qr(normal((16, n, n), np.result_type(case.dtype, np.float64)))[0]
    a = hermitian((unitary * (1 + np.arange(n) * float(eps)) @ unitary.mT.conj()).astype(case.dtype))
    values, vectors, info = jacobi("eigh", a, tolerance=1e-30)
    assert not info.any()
    assert passes(a, values, vectors)


@pytest.mark.only("cpu", "cuda")
@pytest.mark.thorough
def test_jacobi_converges_on_clusters_far_above_the_entries(backend):
    """The sine transform has only the eigenvalues ±√((n + 1) / 2)."""
    n = 542
    a = np.sin(np.pi * np.outer(*[np.arange(1, n + 1)] * 2) / (n + 1)).astype(np.float32)
    assert_allclose(abs(shoal.eigvalsh(a, method="jacobi", check=True)), ((n + 1) / 2) ** 0.5, rtol=1e-4)


@cases(eigh=[3, 13, 133], jacobi=[4, 17])
def test_eigenvalue_out_of_range_is_infinite(backend, case):
    n, method = case.rows, EIGH_METHODS[case.subject]
    a = np.full((16, n, n), np.finfo(case.dtype).max * 0.75, case.dtype)
    values, vectors = shoal.eigh(a, method=method, check=True)
    assert np.isfinite(values[:, :-1]).all()
    assert (values[:, -1] == np.inf).all()
    assert_allclose(vectors[..., -1], n**-0.5, rtol=EIGH_LIMIT * n * np.finfo(case.dtype).eps)


@pytest.mark.only("cpu")
@every_method
def test_no_zero_has_a_sign(backend, method):
    """A sign could come from idle sweeps, and so from a neighbour. Parts of these vectors underflow."""
    grades = np.logspace(-20, 0, 13)
    a = hermitian((normal((4000, 13, 13), np.complex128) * np.outer(grades, grades)).astype(np.complex64))
    a.imag *= np.float32(1e-20)
    parts = shoal.eigh(a, method=method).eigenvectors.view(np.float32)
    assert not np.signbit(parts[parts == 0]).any()


@pytest.mark.only("cpu", "cuda")
@every_method
def test_inputs_that_have_broken_other_libraries(backend, method):
    values, info = shoal.eigvalsh([[np.nan, 5], [5, np.nan]], method=method, return_info=True)
    assert all_nan(values)
    assert info == -1
    values = shoal.eigh([[1, np.nan], [1, 2]], method=method, check=True).eigenvalues
    assert_allclose(values, [0.381966, 2.618034], atol=1e-6)
    covariance = np.cov(normal((3, 10), np.float32)).astype(np.float32)
    scales = np.float32([1, 1e-6, 1e10, 1e30])
    values, vectors = shoal.eigh(covariance * scales[:, None, None], method=method)
    assert_allclose(values / scales[:, None], values[[0] * 4], rtol=1e-5)
    assert_allclose(vectors, vectors[[0] * 4], atol=1e-5)


@pytest.mark.only("cpu", "cuda")
@every_method
@pytest.mark.parametrize("n", [2, 12])
def test_first_of_nearly_equal_entries_is_positive(backend, method, n):
    """The later entry is larger by 0.05%, and then by 0.2%."""
    for ratio, leader in [(1.0005, 0), (1.002, -1)]:
        direction = np.zeros(n)
        direction[[0, -1]] = 1, -ratio
        vector = shoal.eigh(np.outer(direction, direction), method=method).eigenvectors[:, -1]
        assert_allclose(
            vector, direction / np.linalg.norm(direction) * np.sign(direction[leader]), atol=1e-12
        )


@pytest.mark.only("cpu")
def test_large_matrices_in_cpu_lanes(backend):
    """Only a large batch of them goes there."""
    a = np.resize(hermitian_families(70, np.float32), (131, 70, 70))
    assert passes(a, *shoal.eigh(a, check=True))
