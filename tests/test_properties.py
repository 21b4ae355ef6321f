"""Every operation on drawn shapes, strides, types and values. A GPU compiles each, and so gets few."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shoal
from bench import accuracy
from bench.accuracy import EIGH_LIMIT, LIMIT
from tests.matrices import LAYOUTS, TYPES, definite, hermitian, normal, same_bits, well_conditioned

pytestmark = pytest.mark.only("cpu", "cuda")

SIDES = st.integers(1, 12) | st.integers(13, 70) | st.integers(120, 150)


@st.composite
def batches(draw, square=False):
    """Dense, sparse or of small integers, which give ties and exact zeros, and at any scale."""
    rows = draw(SIDES)
    columns = rows if square else draw(SIDES)
    count = draw(st.integers(1, 2 if rows * columns > 400 else 40))
    dtype, seed = draw(st.sampled_from(TYPES)), draw(st.integers(0, 999))
    a = normal((count, rows, columns), dtype, seed)
    a = draw(st.sampled_from([a, a.round(), a * (abs(a) > 1.5), a[:, :1].repeat(rows, 1)]))
    return a * 2.0 ** (draw(st.integers(-3, 3)) * (np.finfo(dtype).maxexp // 8))


def regular(a):
    return well_conditioned(len(a), a.shape[-1], a.dtype) * (abs(a).max() or 1)


def positive(a):
    return definite(a / (abs(a).max() or 1) / 2) * (abs(a).max() or 1)


def right_hand_sides(a):
    return normal((*a.shape[:-1], a.size % 5 + 1), a.dtype)


def lu(a, arranged):
    factors, pivots = shoal.lu_factor(arranged(a))
    order = shoal.pivots_to_permutation(arranged(pivots), a.shape[-2])
    assert (order == accuracy.permutation(pivots, a.shape[-2])).all()
    return [accuracy.lu_ratio(a, factors, pivots)], [factors, pivots]


def solvers(a, arranged):
    a, b = regular(a), right_hand_sides(a)
    factors, pivots = shoal.lu_factor(a)
    x, y = shoal.solve(arranged(a), arranged(b)), shoal.lu_solve((arranged(factors), pivots), arranged(b), 2)
    z, inverse = shoal.solve_triangular(arranged(factors), arranged(b)), shoal.inv(arranged(a))
    systems = [(a, x), (a.mT.conj(), y), (np.triu(factors), z)]
    ratios = [accuracy.solve_ratio(matrix, b, solution) for matrix, solution in systems]
    return [*ratios, accuracy.inverse_ratio(a, inverse)], [x, y, z, inverse]


def determinants(a, arranged):
    a = regular(a)
    det, logarithmic = shoal.det(arranged(a)), shoal.slogdet(arranged(a))
    with np.errstate(over="ignore"):
        return [accuracy.det_ratio(a, det), accuracy.slogdet_ratio(a, *logarithmic)], [det, *logarithmic]


def cholesky(a, arranged):
    a, b = positive(a), right_hand_sides(a)
    factor, x = shoal.cholesky(arranged(a)), shoal.solve(arranged(a), arranged(b), "pos")
    y = shoal.cho_solve((arranged(factor), True), arranged(b))
    return [accuracy.cholesky_ratio(a, factor), *(accuracy.solve_ratio(a, b, z) for z in (x, y))], [
        factor,
        x,
        y,
    ]


def qr(a, arranged):
    (q, r), (h, tau), steps = shoal.qr(arranged(a)), shoal.geqrf(arranged(a)), min(a.shape[-2:])
    formed = shoal.orgqr(arranged(h[..., :steps]), arranged(tau))
    return [accuracy.qr_ratios(a, q, r), accuracy.qr_ratios(a, formed, np.triu(h[:, :steps]))], [
        q,
        r,
        h,
        formed,
    ]


def eigh(a, arranged):
    (values, vectors), alone = shoal.eigh(arranged(a)), shoal.eigvalsh(arranged(a))
    ratios = [accuracy.eigh_ratios(hermitian(a), w, vectors) for w in (values, alone)]
    return [ratio * LIMIT / EIGH_LIMIT for ratio in ratios], [values, vectors, alone]


def svd(a, arranged):
    (u, values, vh), alone = shoal.svd(arranged(a), a.size % 2 == 0), shoal.svdvals(arranged(a))
    return [accuracy.svd_ratios(a, u, s, vh) * LIMIT / EIGH_LIMIT for s in (values, alone)], [
        u,
        values,
        vh,
        alone,
    ]


def least_squares(a, arranged):
    b = right_hand_sides(a)
    (x, residuals, *rest), inverse = shoal.lstsq(arranged(a), arranged(b)), shoal.pinv(arranged(a))
    return [accuracy.lstsq_ratios(a, b, x, residuals), accuracy.pinv_ratios(a, inverse)], [x, *rest, inverse]


def syrk(a, arranged):
    product = shoal.syrk(arranged(a), hermitian=True)
    return [accuracy.syrk_ratio(a, product, True)], [product]


SQUARE = [solvers, determinants, cholesky, eigh]


@pytest.mark.parametrize("family", [*SQUARE, lu, qr, svd, least_squares, syrk])
def test_results_are_accurate_and_the_same_in_any_layout(backend, family):
    @settings(max_examples=3 if backend.is_gpu else 25 if backend.name == "cpu" else 5)
    @given(batches(family in SQUARE), st.sampled_from(list(LAYOUTS)))
    def check(a, layout):
        ratios, results = family(a, LAYOUTS[layout])
        assert all((ratio < LIMIT).all() for ratio in ratios)
        assert all(map(same_bits, results, family(a, LAYOUTS["row-major"])[1]))

    check()


@pytest.mark.parametrize("draw", ["bits", "uniform", "normal", "bernoulli", "randint"])
def test_any_slice_of_a_random_stream_can_be_drawn_alone(backend, draw):
    @settings(max_examples=3 if backend.is_gpu else 25)
    @given(st.integers(0, 2**63 - 1), st.integers(0, 2**63), st.integers(0, 5000), st.integers(0, 5000))
    def check(seed, offset, skipped, count):
        keys = LAYOUTS["sliced"](shoal.random.split(shoal.random.key(seed), 3))
        options = {"minval": -3, "maxval": 1000} if draw == "randint" else {}
        whole, part = (
            getattr(shoal.random, draw)(keys, shape=(length,), offset=start, **options)
            for start, length in [(offset, skipped + count), (offset + skipped, count)]
        )
        assert same_bits(whole[:, skipped:], part)

    check()
