"""Real matrices that the CPU factors on register tiles, with sides that end inside a vector or a panel."""

import numpy as np
import pytest

import shoal
from bench import accuracy
from bench.accuracy import EIGH_LIMIT, LIMIT
from tests import matrices
from tests.subjects import RESULTS

pytestmark = [
    pytest.mark.only("cpu"),
    pytest.mark.sampled(3),
    pytest.mark.parametrize("dtype", [np.float32, np.float64]),
]
oblongs = pytest.mark.parametrize(
    "shape", [(17, 40), (45, 33), (65, 200), (200, 65), (81, 95), (143, 79)], ids=str
)


@pytest.fixture
def one_by_one(backend, monkeypatch):
    """A batch of matrices this small would go to the lanes."""
    call = backend.call

    def for_each(context, operation, options, arrays):
        for k in range(len(arrays[0])):
            call(context, operation, options, [x[k : k + 1] for x in arrays])

    monkeypatch.setattr(backend, "call", for_each)


@oblongs
def test_lu(one_by_one, dtype, shape):
    singular, expected = matrices.singular_families(*shape, dtype)
    a = np.concatenate([singular, matrices.families_of_any_rank(*shape, dtype)[:-3]])
    (lu, pivots), info = shoal.lu_factor(a, return_info=True)
    assert (accuracy.lu_ratio(a, lu, pivots) < LIMIT).all()
    assert (abs(np.tril(lu, -1)) <= 1.001).all()
    assert (info[: len(singular)] == expected).all()


def test_the_first_of_equal_pivots_is_chosen(one_by_one, dtype):
    a = matrices.normal((3, 100, 100), dtype)
    a[0, [5, 21, 99], 0] = a[1, [19, 34, 48], 0] = a[2, [97, 98, 99], 0] = [-9, 9, 9]
    assert list(shoal.lu_factor(a)[1][:, 0]) == [5, 19, 97]


@oblongs
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(one_by_one, dtype, shape, mode):
    a = matrices.families_of_any_rank(*shape, dtype)
    assert (accuracy.qr_ratios(a, *shoal.qr(a, mode)) < LIMIT).all()


@pytest.mark.parametrize("shape", [(81, 95), (143, 79)], ids=str)
@pytest.mark.parametrize("full", [False, True])
def test_svd(one_by_one, dtype, shape, full):
    a = matrices.families_of_any_rank(*shape, dtype)
    assert (accuracy.svd_ratios(a, *shoal.svd(a, full, check=True)) < EIGH_LIMIT).all()


@pytest.mark.parametrize("subject", ["lu", "qr", "cholesky", "eigh", "full_svd"])
def test_what_a_neighbour_leaves_in_scratch_changes_no_bit(backend, dtype, subject):
    a, b = matrices.normal((4, 195, 195), dtype), matrices.normal((4, 195, 2), dtype, 1)
    alone = RESULTS[subject](a[3:], b[3:])
    a[0], a[1, -1, 0], a[2] = np.nan, np.inf, 0
    for result, expected in zip(RESULTS[subject](a, b), alone, strict=True):
        assert matrices.same_bits(result[3:], expected)


@pytest.mark.sampled(1)
def test_products_large_enough_to_pack(backend, dtype):
    a = matrices.normal((1, 331, 331), dtype)
    positive = matrices.definite(a)
    assert accuracy.cholesky_ratio(positive, shoal.cholesky(positive)) < LIMIT
    assert accuracy.lu_ratio(a, *shoal.lu_factor(a)) < LIMIT
    assert accuracy.inverse_ratio(a, shoal.inv(a)) < LIMIT
