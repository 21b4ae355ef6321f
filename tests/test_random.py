"""The random functions on every back end, against Random123's known answers and JAX itself."""

import contextlib
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shoal import _frameworks, random
from shoal._frameworks.base import Input, Output
from shoal._frameworks.numpy import Adapter
from tests.backends import is_sanitized

ml_dtypes = pytest.importorskip("ml_dtypes")  # gives NumPy bfloat16

KEY = random.key(42)
KEYS = np.array([[0, 42], [2**32 - 1, 7], [0x9E3779B9, 0xBB67AE85]], np.uint32)
COUNT = 4099  # more than a tile or a chunk, and it leaves every key's row but the first unaligned
FLOATS = ["float16", "bfloat16", "float32", "float64"]

# Relative to JAX, whose logarithm rounds differently.
NORMAL_EPSILONS = {"float64": 24, "complex128": 24, "float32": 4, "complex64": 4, "float16": 2, "bfloat16": 2}

pytestmark = pytest.mark.sampled(2)
native = pytest.mark.only("cpu", "cuda")  # each new kernel costs an emulator a compile


@contextlib.contextmanager
def cpu_jax(x64=True):
    """Compiling takes most of these tests' time, so it is told to hurry."""
    jax = pytest.importorskip("jax")
    jax.config.update("jax_disable_most_optimizations", True)
    try:
        with jax.enable_x64(x64), jax.default_device(jax.devices("cpu")[0]):
            yield jax
    finally:
        jax.config.update("jax_disable_most_optimizations", False)


def from_plain_cpu(function, *arguments, **named):
    with mock.patch.dict(_frameworks.adapters, numpy=Adapter()):
        return getattr(random, function)(*arguments, **named)


def from_jax(function, keys, *arguments, **named):
    """Its result for each key of a batch. JAX cannot run under the sanitizer, where the CPU stands in."""
    if is_sanitized():
        return from_plain_cpu(function, keys, *arguments, **named)
    with cpu_jax() as jax:
        results = [getattr(jax.random, function)(k, *arguments, **named) for k in keys.reshape(-1, 2)]
    return np.stack([np.asarray(x) for x in results]).reshape(keys.shape[:-1] + results[0].shape)


def assert_same(result, expected):
    assert_array_equal(result, expected, strict=True)


def assert_like_jax(function, keys, *arguments, **named):
    assert_same(
        getattr(random, function)(keys, *arguments, **named), from_jax(function, keys, *arguments, **named)
    )


def assert_near(result, expected, relative=0, absolute=0):
    """Within so many of the type's epsilons."""
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    eps = float(ml_dtypes.finfo(result.dtype).eps)
    assert_allclose(result.astype(complex), expected.astype(complex), relative * eps, absolute * eps)


def test_known_answers(backend):
    x0, x1, k0, k1, y0, y1 = np.array(
        [
            [0, 0, 0, 0, 0x6B200159, 0x99BA4EFE],
            [2**32 - 1] * 4 + [0x1CB996FC, 0xBB002BE7],
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xC4923A9C, 0x483DF7A0],
            [1, 0, 0, 0, 0x508EFB2C, 0xC0DE3F32],
            [0, 0, 1, 0, 0xB435A7FA, 0x96EB2785],
            [0, 0, 0, 1, 0x1E3F1835, 0x6E752082],
        ],
        np.uint32,
    ).T
    assert_same(np.array(random.threefry2x32(k0, k1, x0, x1)), np.array([y0, y1]))
    assert random.threefry2x32(-1, -1, 2**32 - 1, -1) == (0x1CB996FC, 0xBB002BE7)


def test_blocks_broadcast(backend):
    counters = np.arange(700, dtype=np.uint32)[::-1]
    blocks = random.threefry2x32(KEYS[:, :1], KEYS[:, 1:], 0, counters)
    assert_same(np.stack(blocks, -1), from_jax("split", KEYS, 700)[:, ::-1])


def test_blocks_in_place(backend):
    k0, k1, x0, x1 = np.arange(4 * 700, dtype=np.uint32).reshape(4, -1)
    expected = random.threefry2x32(k0, k1, x0, x1)
    backend.inputs = 4
    backend.call(backend.context(None), "threefry2x32", (), [k0, k1, x0, x1, x0, x1])
    assert_same(np.array([x0, x1]), np.array(expected))


def test_seeds():
    seeds = [0, 42, -1, -(2**31), 2**32 - 1, 2**32 + 5, -(2**31) - 1, -(2**63), 2**63 - 1]
    for seed in seeds:
        with cpu_jax(x64=not -(2**31) <= seed < 2**32) as jax:
            assert_same(random.key(seed), np.asarray(jax.random.PRNGKey(seed)))
    assert_same(random.key(seeds), np.array([random.key(seed) for seed in seeds]))
    assert_same(random.key(np.int8(-1)), random.key(-1))
    for seed in (2**63 + 5, 2**64 - 1):
        assert_same(random.key(np.uint64(seed)), random.key(seed))
        assert_same(random.key([1, seed])[1], random.key(seed))
        assert random.key(seed).tolist() == list(divmod(seed, 2**32))
    assert random.key([]).shape == random.fold_in(KEY, []).shape == (0, 2)


def test_split_and_fold_in(backend):
    assert random.split(KEY).tolist() == [[0x6D3E048F, 0x1022172D], [0x03D7B32D, 0xADD083F4]]
    assert random.fold_in(KEY, 7).tolist() == [0x97D0552F, 0x51BF719F]
    assert_like_jax("split", KEY, 700)
    folded = [from_jax("fold_in", key, data) for key, data in zip(KEYS, [0, 9, 2**32 - 1], strict=True)]
    assert_same(random.fold_in(KEYS, [0, 9, -1]), np.array(folded))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64"])
def test_bits(backend, dtype):
    assert_like_jax("bits", KEYS, (COUNT,), dtype)


@native
@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform(backend, dtype):
    low, high = np.array([(0, 1), (0.1, 0.8), (-300, 500), (2, 1)]).T[..., None]
    expected = from_jax("uniform", KEY, (4, COUNT), dtype, low, high)
    from_arrays = random.uniform(KEY, (4, COUNT), dtype, low, np.tile(high, COUNT))
    assert_same(random.uniform(KEY, COUNT, dtype), expected[0])
    for row, bounds in enumerate(np.hstack([low, high])):
        from_numbers = random.uniform(KEY, COUNT, dtype, *bounds, offset=row * COUNT)
        assert_near(from_numbers, expected[row], absolute=2 * abs(bounds).max())
        assert_same(from_arrays[row], from_numbers)


@native
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_16_bit_number_survives_as_a_bound(backend, dtype):
    bounds = np.arange(2**16, dtype=np.uint16).view(dtype)
    with np.errstate(invalid="ignore"):
        expected = np.where(np.isfinite(bounds), bounds.astype(float), np.nan)
        assert_same(random.uniform(KEY, 2**16, dtype, bounds, bounds).astype(float), expected)


@native
@pytest.mark.parametrize("dtype", NORMAL_EPSILONS)
def test_normal(backend, dtype):
    expected = from_jax("normal", KEYS, (16 * COUNT,), dtype)
    assert_near(random.normal(KEYS, 16 * COUNT, dtype), expected, NORMAL_EPSILONS[dtype])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_far_tail_of_normal(backend, dtype):
    offset = {"float32": 8_037_700, "float64": 43_432_000}[dtype]
    if is_sanitized():
        expected = from_plain_cpu("normal", KEY, 300, dtype, offset=offset)
    else:
        u = 2 * random.uniform(KEY, 300, dtype, offset=offset) + np.nextafter(*np.array([-1, 0], dtype))
        with cpu_jax() as jax:
            expected = np.asarray(jax.lax.erf_inv(u) * 2**0.5)
    assert np.abs(expected).max() > 5.4
    assert_near(random.normal(KEY, 300, dtype, offset=offset), expected, NORMAL_EPSILONS[dtype])


@native
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("mode", ["low", "high"])
def test_bernoulli(backend, dtype, mode):
    assert_like_jax("bernoulli", KEYS, (np.linspace(0, 1, COUNT) ** 3).astype(dtype), mode=mode)
    expected = from_jax("bernoulli", KEYS, np.full(COUNT, 0.3, dtype), mode=mode)
    assert_same(random.bernoulli(KEYS, np.array(0.3, dtype), COUNT, mode), expected)


def test_the_high_mode_decides_by_its_second_draw(backend):
    coarse, fine = from_jax("uniform", KEY, (2, 300), "float32")
    p = coarse + np.float32(2**-24)
    assert_same(random.bernoulli(KEY, p, mode="high"), fine * np.float32(2**-23) < p - coarse)


@native
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"])
def test_randint(backend, dtype):
    limits = np.iinfo(dtype)
    end = min(limits.max + 1, 2**63 - 1)
    ranges = [
        (0, 10),
        (-7, 100_003),
        (5, 5),
        (9, 2),
        (limits.min, end),
        (1, end - 1),
        (end - 1, end),
        (-9, -3),
    ]
    low, high = np.array(ranges).T
    expected = from_jax("randint", KEY, (COUNT, len(ranges)), low, high, dtype)
    assert_same(random.randint(KEY, expected.shape, low, high, dtype), expected)
    for column, bounds in enumerate(ranges):
        assert_same(random.randint(KEY, expected.shape, *bounds, dtype)[:, column], expected[:, column])


@native
def test_randint_past_int64(backend):
    shifted = random.randint(KEY, COUNT, 1, 2**63 - 1, "uint64") + np.uint64(2**63)
    assert_same(random.randint(KEY, COUNT, 2**63 + 1, 2**64 - 1, "uint64"), shifted)
    assert_like_jax("randint", KEY, (COUNT,), np.int64(-(2**63)), np.uint64(2**63), "int64")


def test_short_rows_and_second_streams(backend):
    keys = random.split(KEY, (5, 7)).transpose(1, 0, 2)[::-1, :, ::-1]
    assert_like_jax("randint", keys, (3,), np.int8([-5, 0, 5]), 1000, "int16")
    assert_same(random.bernoulli(KEY, 0.3, 300), from_jax("uniform", KEY, (2, 300), "float32")[0] < 0.3)
    expected = from_jax("normal", KEY, (16 * COUNT,), "complex64")[:300]
    assert_near(random.normal(KEY, 300, "complex64"), expected, NORMAL_EPSILONS["complex64"])


@pytest.mark.parametrize("offset", [3, 2**32 - 2500, 2**53 + 1, 2**64 - COUNT])
def test_offsets(backend, offset):
    counters = np.arange(COUNT, dtype=np.uint64) + np.uint64(offset)
    y0, y1 = random.threefry2x32(*KEY, counters >> 32, counters)
    assert_same(random.bits(KEY, COUNT, offset=offset), y0 ^ y1)
    assert_same(random.split(KEY, COUNT, offset=offset), np.stack([y0, y1], -1))
    assert_same(random.split(KEY, 5, offset=offset + 2497), np.stack([y0, y1], -1)[2497:2502])


@native
@pytest.mark.parametrize("count", [5, 300])
def test_a_slice_can_be_made_alone(backend, count):
    for draw in (
        lambda n, **at: random.uniform(KEYS, n, "float64", -1, 2, **at),
        lambda n, **at: random.normal(KEYS, n, "complex64", **at),
        lambda n, **at: random.bernoulli(KEYS, 0.3, n, **at),
        lambda n, **at: random.randint(KEYS, n, 0, 1000, **at),
    ):
        assert_same(draw(count, offset=2**32 - 3), draw(COUNT, offset=2**32 - 2003)[:, 2000 : 2000 + count])


@pytest.mark.parametrize(
    "arrange",
    [np.asfortranarray, lambda x: x[..., ::-1], lambda x: np.repeat(x, 2, -1)[..., ::2]],
    ids=["column-major", "reversed", "sliced"],
)
def test_results_with_any_strides(backend, arrange):
    backend.arrange = arrange
    assert_like_jax("bits", KEYS, (COUNT,), "uint16")
    assert_like_jax("split", KEY, 700)


@native
def test_shapes(backend):
    assert_same(random.bits(KEY), np.array(0x7D1C13A2, np.uint32))
    assert_same(random.bits(KEYS), random.bits(KEYS, COUNT)[:, 0])
    assert_same(random.split(KEYS, (2, 3)), from_jax("split", KEYS, 700)[:, :6].reshape(3, 2, 3, 2))
    assert_same(random.bits(np.broadcast_to(KEY, (4, 2)), 300), np.tile(random.bits(KEY, 300), (4, 1)))
    assert random.normal(KEYS, (0, 5), "complex64").shape == (3, 0, 5)
    assert random.split(KEYS[:0], 4).shape == (0, 4, 2)
    many = (2, 1, 2, 1, 2, 1, 2, 1, 2)
    expected = random.randint(KEYS, (16, 2), 0, [5, 500]).reshape(3, *many)
    assert_same(random.randint(KEYS, many, 0, [5, 500]), expected)
    assert_same(random.fold_in(KEY, np.arange(32).reshape(many)), random.split(KEY, many))


@pytest.mark.parametrize("count", [3, 300])
def test_keys_of_four_words_carry_offsets(backend, count):
    offsets = [0, 2**32 - 7, 2**63 + 5]
    keys = np.hstack([KEYS, np.uint32([divmod(offset, 2**32) for offset in offsets])])
    (values,) = backend.run(
        "random_bits", (5,), [Input("key", keys, 1)], [Output((3, count), "uint32")], None
    )
    for key, offset, own in zip(KEYS, offsets, values, strict=True):
        assert_same(own, random.bits(key, count, offset=offset + 5))
