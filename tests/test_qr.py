"""QR over every family of matrices, on both sides of each regime's boundaries, and beside LAPACK."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import shoal
from bench.accuracy import LIMIT, qr_ratios
from shoal._call import Call
from tests.matrices import (
    all_nan,
    cases,
    families_of_any_rank,
    normal,
    regular_families,
    same_bits,
)

pytestmark = pytest.mark.sampled(2)

SQUARES = [1, 2, 3, 4, 5, 8, 9, 11, 12, 13, 16, 17, 32, 33, 48, 64, 65, 96, 97, 128, 129]
OBLONGS = [
    (1, 5),
    (5, 1),
    (3, 7),
    (7, 3),
    (6, 40),
    (20, 33),
    (70, 45),
    (45, 70),
    (160, 7),
    (3, 300),
    (256, 32),
    (600, 20),
]
SOME_SHAPES = [4, (3, 7), (7, 3), 13, (20, 33), (70, 45), 129, (600, 20)]


def passes(a, q, r):
    return (qr_ratios(a, q, r) < LIMIT).all()


def upper(h):
    return np.triu(h[..., : min(h.shape[-2:]), :])


def lapack_geqrf(a):
    geqrf = scipy.linalg.get_lapack_funcs("geqrf", dtype=a.dtype)
    return [np.ascontiguousarray(x) for x in zip(*(geqrf(matrix)[:2] for matrix in a), strict=True)]


def lapack_orgqr(h, tau, columns):
    orgqr = scipy.linalg.get_lapack_funcs("orgqr", dtype=h.dtype)
    padded = np.pad(h[..., :columns], [(0, 0), (0, 0), (0, max(columns - h.shape[-1], 0))])
    return np.array([orgqr(*pair)[0] for pair in zip(padded, tau, strict=True)])


def assert_close(ours, lapacks):
    assert_allclose(ours, lapacks, 0, LIMIT * max(ours.shape[1:]) * np.finfo(ours.dtype).eps, strict=True)


@cases(qr=SQUARES + OBLONGS)
def test_qr(backend, case):
    a = backend.affordable(families_of_any_rank(case.rows, case.columns, case.dtype))
    (q, r), info = shoal.qr(a, return_info=True)
    assert passes(a, q, r)
    assert not info.any()
    assert not np.diagonal(r, 0, 1, 2).imag.any()


@cases(qr=[1, 2, 3, 8, 32, 33, 64, *SOME_SHAPES])
def test_each_half_works_with_lapacks_other_half(backend, case):
    a = backend.affordable(families_of_any_rank(case.rows, case.columns, case.dtype))
    h, tau = shoal.geqrf(a, check=True)
    assert passes(a, lapack_orgqr(h, tau, tau.shape[1]), upper(h))
    h, tau = lapack_geqrf(a)
    assert passes(a, shoal.orgqr(h, tau, check=True), upper(h))


@cases(qr=[1, 2, 8, 32, *SOME_SHAPES])
def test_reflectors_and_signs_are_lapacks(backend, case):
    """Also where a column needs no reflector, and so has a tau of 0."""
    shape = (case.rows, case.columns)
    dense, eye = normal(shape, case.dtype) / max(shape), np.eye(*shape, dtype=case.dtype)
    signs = np.sign(normal((7, 1, case.columns), case.dtype, 1))
    a = np.array([*(dense / 4 + eye * signs), eye, -eye, 0 * eye, eye * dense, np.triu(dense)] * 2)
    a = backend.affordable(a)
    h, tau = lapack_geqrf(a)
    ours = shoal.geqrf(a)
    assert_close(ours[0], h)
    assert_close(ours[1], tau)
    assert_close(shoal.qr(a, "r"), upper(h))
    assert_close(shoal.qr(a).R, upper(h))


@cases(qr=[(5, 1), (7, 3), (3, 7), (12, 5), (40, 6), (70, 45), (140, 30)])
def test_complete_mode(backend, case):
    a = backend.affordable(families_of_any_rank(case.rows, case.columns, case.dtype))
    q, r = shoal.qr(a, "complete", check=True)
    assert (q.shape[1:], r.shape[1:]) == ((case.rows, case.rows), a.shape[1:])
    assert passes(a, q, r)


@cases(qr=[1, 2, 8, 64, *SOME_SHAPES])
def test_r_alone(backend, case):
    """Without its Q, it is judged by Rᴴ R = Aᴴ A."""
    a = backend.affordable(regular_families(case.rows, case.columns, case.dtype))
    r = shoal.qr(a, "r", check=True)
    scale = abs(a).max((1, 2), keepdims=True)
    a, r = (x.astype(np.result_type(x, np.float64)) / scale for x in (a, r))
    assert not np.tril(r, -1).any()
    bound = LIMIT * case.rows * np.finfo(case.dtype).eps * np.linalg.norm(a, axis=(1, 2)) ** 2
    assert (np.linalg.norm(a.mT.conj() @ a - r.mT.conj() @ r, axis=(1, 2)) < bound).all()


@cases(qr=[2, 8, 32, *SOME_SHAPES])
def test_columns_of_very_different_scales(backend, case):
    """Each column is reproduced to its own precision, though the ratio of two overflows."""
    plain = backend.affordable(normal((16, case.rows, case.columns), case.dtype))
    limits = np.finfo(case.dtype)
    exponents = np.random.default_rng(0).uniform(-0.6, 0.6, (len(plain), 1, case.columns)) * limits.maxexp
    scales = (2.0 ** exponents.round()).astype(limits.dtype)
    q, r = shoal.qr(plain * scales, check=True)
    assert passes(plain, q, r / scales)


@cases(qr=[4, 8, 16, 32, 64, 128, 200, (160, 7)])
def test_errors_are_as_small_as_lapacks(backend, case):
    a = normal((max(256 // case.rows, 4), case.rows, case.columns), case.dtype)
    h, tau = shoal.geqrf(a)
    bound = 8 * np.median(qr_ratios(a, *scipy.linalg.qr(a, mode="economic")), -1).clip(0.1 / case.rows)
    assert (np.median(qr_ratios(a, *shoal.qr(a)), -1) < bound).all()
    assert (np.median(qr_ratios(a, shoal.orgqr(h, tau), upper(h)), -1) < bound).all()


@cases(qr=[4, (7, 3), (20, 33), (40, 6), (140, 30)])
def test_orgqr_of_some_reflectors_and_any_columns(backend, case):
    h, tau = lapack_geqrf(normal((16, case.rows, case.columns), case.dtype))
    steps = tau.shape[1]
    some = tau[:, : steps // 2].copy()
    assert_close(shoal.orgqr(h, some), lapack_orgqr(h, some, steps))
    if backend.name.startswith("emu"):
        return
    assert (shoal.orgqr(h, tau[:, :0], check=True) == np.eye(case.rows, steps)).all()
    for given, columns in [(some, some.shape[1]), (tau, case.rows)]:
        call = Call("orgqr", h=h, tau=given)
        (q,) = call.run([call.input("h"), call.input("tau", 1)], [((case.rows, columns), call.type)])
        assert_close(q, lapack_orgqr(h, given, columns))


@cases(qr=SOME_SHAPES)
def test_orgqr_reads_only_the_reflectors(backend, case):
    h, tau = lapack_geqrf(normal((6 if backend.is_gpu else 19, case.rows, case.columns), case.dtype))
    counts = [tau.shape[1]] if backend.name.startswith("emu") else [tau.shape[1], 2]
    for count in counts:
        given = tau[:, :count].copy()
        clean = shoal.orgqr(h, given)
        read = np.tri(case.rows, case.columns, -1, bool) & (np.arange(case.columns) < count)
        spoilt = np.where(read, h, np.nan)
        spoilt[1, -1, 0], given[2, -1], given[4, 0] = np.nan, np.inf, np.nan
        spoilt[3, -1, min(count, case.rows - 1) - 1], given[3] = np.inf, 0
        q, info = shoal.orgqr(spoilt, given, return_info=True)
        assert list(info) == [0, -1, -1, -1, -1] + [0] * (len(h) - 5)
        assert all_nan(q[1:5])
        assert same_bits(q[info == 0], clean[info == 0])


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize("shape", [(3, 70_000, 3), (3, 3, 70_000), (2, 300, 300)])
def test_long_and_large_matrices(backend, shape):
    a = normal(shape, np.float32)
    h, tau = shoal.geqrf(a)
    assert passes(a, *shoal.qr(a))
    assert passes(a, shoal.orgqr(h, tau), upper(h))


@pytest.mark.only("cpu")
def test_large_matrices_in_cpu_lanes(backend):
    """Only a large batch of them goes there."""
    a = np.resize(families_of_any_rank(100, 70, np.float32), (131, 100, 70))
    h, tau = shoal.geqrf(a)
    assert passes(a, *shoal.qr(a))
    assert passes(a, shoal.orgqr(h, tau), upper(h))
