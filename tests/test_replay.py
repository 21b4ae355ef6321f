"""A repeated call skips the Python that planned it, and must still do what the first did."""

import weakref
from unittest import mock

import numpy as np
import pytest

import shoal
from shoal._call import Call
from tests.matrices import normal, same_bits, well_conditioned
from tests.test_frameworks import need

KINDS = [("numpy", "cpu"), ("torch", "cpu"), ("torch", "cuda"), ("cupy", "cuda")]
CALLS = {
    "lu_factor": lambda a, b: shoal.lu_factor(a, return_info=True),
    "solve": lambda a, b: shoal.solve(a, b),
    "solve for a vector": lambda a, b: shoal.solve(a, b[0, :, 0]),
    "solve_triangular": lambda a, b: shoal.solve_triangular(a, b, "T", lower=True),
    "cho_solve": lambda a, b: shoal.cho_solve((a, True), b),
    "slogdet": lambda a, b: shoal.slogdet(a),
    "eigh": lambda a, b: shoal.eigh(a, "U"),
    "svd": lambda a, b: shoal.svd(b, False),
    "lstsq": lambda a, b: shoal.lstsq(a, b, 0.5),
    "syrk": lambda a, b: shoal.syrk(b, a, 2, 3),
}


def leaves(result):
    return [x for part in result for x in leaves(part)] if isinstance(result, tuple) else [result]


def on_host(x):
    return x.get() if hasattr(x, "get") else np.asarray(x.cpu() if hasattr(x, "cpu") else x)


def problem(seed):
    return well_conditioned(5, 3, np.float32, seed), normal((5, 3, 2), np.float32, seed)


@pytest.mark.parametrize(("package", "device"), KINDS)
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_replay_gives_what_the_full_call_does(package, device, call):
    xp = np if package == "numpy" else need(package, device)
    first, second = (
        [xp.asarray(x, **({"device": device} if package == "torch" else {})) for x in problem(seed)]
        for seed in (1, 2)
    )
    with mock.patch("shoal._replay.adapters", {}):
        expected = call(*second)
    earlier = call(*first)
    kept = [on_host(x).copy() for x in leaves(earlier)]
    with mock.patch.object(Call, "run", side_effect=AssertionError("it was not replayed")):
        result = call(*second)
    assert type(result) is type(expected)
    assert all(
        same_bits(on_host(x), on_host(y)) for x, y in zip(leaves(result), leaves(expected), strict=True)
    )
    assert all(same_bits(on_host(x), y) for x, y in zip(leaves(earlier), kept, strict=True))


def test_checks_and_overwriting_are_repeated():
    good, bad = np.eye(3), np.full((3, 3), np.nan)
    for _ in range(2):
        shoal.inv(good, check=True, return_info=True)
        shoal.lu_factor(good, False, True)
        own = good.copy()
        assert shoal.lu_factor(own, True)[0] is own
    with pytest.raises(np.linalg.LinAlgError):
        shoal.inv(bad, check=True, return_info=True)
    with pytest.raises(ValueError, match="NaN"):
        shoal.lu_factor(bad, False, True)


def test_arguments_that_only_look_alike():
    a, b = well_conditioned(2, 7, np.float64), normal((2, 7, 7), np.float64)
    shoal.solve(a, a)
    assert np.allclose(a @ shoal.solve(a, b), b)
    assert [shoal.syrk(a, None, alpha).dtype.kind for alpha in (1, 1, 1 + 0j)] == ["f", "f", "c"]
    unaligned = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    unaligned[...] = a
    assert same_bits(shoal.inv(a), shoal.inv(unaligned))
    assert same_bits(shoal.inv(a), shoal.inv(a.astype(a.dtype.newbyteorder())))


def test_options_that_arrays_give_are_read_each_time():
    a = np.diag([1, 0.1, 0.01])
    ranks = [np.count_nonzero(shoal.pinv(a, np.array(rcond))) for rcond in (1e-5, 1e-5, 0.5, 0.05)]
    assert ranks == [3, 3, 1, 2]


def test_a_conjugate_view_is_not_taken_for_its_base():
    torch = need("torch")
    a = torch.asarray(well_conditioned(2, 3, np.complex64))
    assert torch.equal(shoal.inv(a).conj(), shoal.inv(a.conj()))


def test_no_argument_is_kept_alive():
    a, b = problem(3)
    shoal.solve(a[:4], b=b[:4])
    results = shoal.solve(a, b)
    references = [weakref.ref(x) for x in (a, b, results)]
    del a, b, results
    assert not any(reference() is not None for reference in references)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_jax_compiles_a_whole_function_once(call):
    jnp = need("jax").numpy
    first, second = ([jnp.asarray(x) for x in problem(seed)] for seed in (1, 2))
    with mock.patch("shoal._replay.adapters", {}):
        expected = call(*second)
    call(*first)
    with mock.patch.object(Call, "run", side_effect=AssertionError("it was not replayed")):
        result = call(*second)
    assert type(result) is type(expected)
    assert all((x == y).all() for x, y in zip(leaves(result), leaves(expected), strict=True) if x is not None)


def test_jax_still_checks_values_and_reads_options_from_arrays():
    jnp = need("jax").numpy
    a = jnp.diag(jnp.array([1, 0.1, 0.01]))
    for _ in range(3):
        assert shoal.inv(a, check=True)[0, 0] == 1
        with pytest.raises(np.linalg.LinAlgError, match="singular"):
            shoal.inv(0 * a, check=True)
        with pytest.raises(np.linalg.LinAlgError, match="square"):
            shoal.inv(a[:2])
    assert [jnp.count_nonzero(shoal.pinv(a, jnp.array(rcond))) for rcond in (1e-5, 0.5, 0.05)] == [3, 1, 2]


def test_one_matrixs_scalars_stay_scalars():
    a = np.diag([2.0, 3.0])
    for _ in range(3):
        (det, info), rank = shoal.det(a, return_info=True), shoal.lstsq(a, a + 1).rank
        assert (type(det), det, type(info), type(rank), rank) == (np.float64, 6, np.ndarray, np.int32, 2)


def test_jax_can_look_for_nan():
    jax = need("jax")
    singular = jax.numpy.zeros((2, 2))
    with jax.debug_nans(True):
        for _ in range(2):
            with pytest.raises(FloatingPointError):
                shoal.inv(singular)
