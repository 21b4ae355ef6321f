"""Random numbers for PyTorch, JAX and CuPy keys, and very many of them."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from shoal import _frameworks, random
from tests import backends
from tests.test_frameworks import captured, host, jax_platform, need
from tests.test_large import gpu_torch, skip_without  # noqa: F401
from tests.test_nvrtc import context  # noqa: F401

FAR = 2**63 + 2**32 + 1  # a double cannot hold it


@pytest.fixture(params=["torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda", "cupy-cuda"])
def device(request):
    package, kind = request.param.split("-")
    module = need(package, kind)
    if package == "jax":
        return module.devices(jax_platform(kind))[0]
    return module.cuda.Device(0) if package == "cupy" else module.device(kind)


def everything(key):
    keys = random.split(key, 3, offset=FAR)
    counts = random.randint(key, 3, -(2**60) - 1, 50, "int8")
    p = random.uniform(key, 3, "float16")
    return [
        keys,
        counts,
        p,
        random.key(counts),
        random.fold_in(key, 2**32 - 1),
        random.fold_in(keys, counts),
        *random.threefry2x32(keys[:, 0], 1, counts, 2**32 - 1),
        random.bits(keys, 300, offset=FAR),
        random.uniform(key, (2, 3), "float32", p, 2),
        random.normal(key, 300),
        random.bernoulli(key, 0.25, 300),
        random.bernoulli(key, p, (9, 3), "high"),
        random.randint(key, 3, counts, 2**31),
    ]


def test_results_live_where_the_key_does(device):
    key = random.key(7, device)
    for result, expected in zip(everything(key), everything(random.key(7)), strict=True):
        assert (type(result), result.device) == (type(key), key.device)
        assert str(result.dtype).removeprefix("torch.") == expected.dtype.name
        assert_allclose(host(result) * 1.0, expected, rtol=4 * 2**-23 if expected.dtype == "f4" else 0)


def test_torch_types_and_seeds():
    torch, jax = need("torch"), need("jax")
    seeds = [-1, 2**40 + 3, -(2**40)]
    keys = random.key(torch.tensor(seeds))
    assert keys.tolist() == random.key(seeds).tolist()
    expected = random.uniform(random.key(seeds), 9, jax.numpy.bfloat16)
    assert random.uniform(keys, 9, torch.bfloat16).tolist() == expected.tolist()
    with pytest.raises(TypeError, match="key is a torch array, but p is a numpy array"):
        random.bernoulli(keys, np.full(3, 0.5))


def test_jax_typed_keys_under_jit_and_vmap():
    jax = need("jax")

    def step(module, key, number, end):
        folded = module.fold_in(key, number)
        return folded, module.randint(key, (2, 3), 0, end)

    key, numbers = jax.random.key(3), jax.numpy.arange(1, 6)
    ours, theirs = (
        jax.jit(jax.vmap(functools.partial(step, module), (None, 0, 0)))(key, numbers, 9 * numbers)
        for module in (random, jax.random)
    )
    assert all(x.dtype == y.dtype and (x == y).all() for x, y in zip(ours, theirs, strict=True))
    keys = jax.vmap(random.split)(ours[0])
    assert (keys.dtype, keys.shape) == (key.dtype, (5, 2))
    assert jax.random.key_data(keys).tolist() == random.split(jax.random.key_data(ours[0]).tolist()).tolist()
    with pytest.raises(TypeError, match="key has type key<rbg>"):
        random.bits(jax.random.key(0, impl="rbg"))
    with pytest.raises(ValueError, match="maxval needs 64 bits"):
        random.randint(key, 5, numbers, 2**40)


def test_jax_defaults_follow_x64():
    jax = need("jax")
    with jax.enable_x64():
        key, words = jax.random.key(2**40), random.key(2**40)
        assert random.uniform(key, 5).tolist() == random.uniform(words, 5, "float64").tolist()
        assert (
            random.bernoulli(key, 0.3, 50).tolist() == random.bernoulli(words, np.float64(0.3), 50).tolist()
        )
        bounds = (-1, 2**60 + 1)
        assert random.randint(key, 5, *bounds).tolist() == random.randint(words, 5, *bounds, "int64").tolist()


@pytest.mark.sanitized
@pytest.mark.parametrize("architecture", [80, 90])
def test_kernels_compile(context, architecture, monkeypatch):  # noqa: F811
    monkeypatch.setitem(_frameworks.adapters, "numpy", backends.Backend("nvrtc", context))
    key, count = random.key(0), 300 if architecture == 90 else 3
    results = [
        random.threefry2x32(0, 0, 0, [1, 2])[0],
        random.normal(key, count, "float16"),
        random.normal(key, count, "complex128"),
        random.randint(key, count, 0, 5, "int8"),
    ]
    assert all((result.view(np.uint8) == 0x7B).all() for result in results), "this driver runs nothing"


@pytest.mark.xdist_group("large")
@pytest.mark.parametrize(("function", "dtype"), [("bits", "uint8"), ("normal", "float32")])
def test_more_than_2_to_the_32_values(gpu_torch, function, dtype):  # noqa: F811
    skip_without(gpu_torch, 20)
    draw, key, count, step = getattr(random, function), random.key(1, "cuda"), 2**32 + 100_003, 2**28 - 1
    whole = draw(key, count, dtype)
    for first in range(0, count, step):
        part = whole[first : first + step]
        assert gpu_torch.equal(part, draw(key, len(part), dtype, offset=first))
    tail = draw(random.key(1), 200_000, dtype, offset=count - 200_000)
    assert_allclose(host(whole[-200_000:]), tail, rtol=4 * 2**-23)


@pytest.mark.xdist_group("large")
def test_more_than_2_to_the_32_values_in_short_rows(gpu_torch):  # noqa: F811
    skip_without(gpu_torch, 6)
    count = 2**32 // 100 + 1000
    whole = random.bits(random.split(random.key(1, "cuda"), count), 100, "uint8")
    for first in (0, count // 2 - 1000, count - 2000):
        expected = random.bits(random.split(random.key(1), 2000, offset=first), 100, "uint8")
        assert whole[first : first + 2000].tolist() == expected.tolist()


def test_graph_replays_with_a_new_key(gpu_torch):  # noqa: F811
    key = random.key(1, "cuda")
    graph, values = captured(gpu_torch, lambda: random.normal(key, 300))
    key.copy_(random.key(2, "cuda"))
    graph.replay()
    assert_allclose(host(values), random.normal(random.key(2), 300), rtol=1e-6)
