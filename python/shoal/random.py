"""Threefry random numbers: the default (partitionable) stream of `jax.random`, for any kind of array.

A key is a uint32 array of shape [..., 2], or one of JAX's typed keys. Results are its kind of array, on its
device, with the keys' dimensions and then `shape`. Each key gives the values from number `offset` on of its
stream, in row-major order. Bounds and probabilities are numbers, or arrays that broadcast to the result.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal._draw import FLOATS, INTEGERS, REALS, UNSIGNED, Draw, is_number
from shoal._dynamo import compilable
from shoal._frameworks import package_of
from shoal._frameworks.base import Array
from shoal._library import TYPE_CODES, library

__all__ = ["bernoulli", "bits", "fold_in", "key", "normal", "randint", "split", "threefry2x32", "uniform"]

Extents = int | Sequence[int]
BERNOULLI_MODES = ("low", "high")
GPU_PACKAGES = ("torch", "cupy", "jax")


@compilable
def threefry2x32(k0: Array, k1: Array, x0: Array, x1: Array) -> tuple[Array, Array]:
    """The two words of the block for the key (k0, k1) and the counter (x0, x1), which all broadcast."""
    given = {"k0": k0, "k1": k1, "x0": x0, "x1": x1}
    draw = Draw("threefry2x32", 0, **given)
    y0, y1 = draw.blocks("threefry2x32", [(), ()], **{name: draw.words(name, x) for name, x in given.items()})
    return y0, y1


def _named_gpu(name: str) -> Any:
    """The device object of the first framework that is imported, or failing that installed."""
    driver, _, number = name.partition(":")
    if driver not in ("cuda", "hip") or not (number or "0").isdecimal():
        raise ValueError(
            f"key: device is {name!r}, expected 'cpu', 'cuda:N', 'hip:N' or a framework's device"
        )
    usable = [p for p in GPU_PACKAGES if p in sys.modules] or list(
        filter(importlib.util.find_spec, GPU_PACKAGES)
    )
    if not usable:
        raise RuntimeError(f"key: an array on {name} needs PyTorch, CuPy or JAX")
    module, ordinal = importlib.import_module(usable[0]), int(number or 0)
    if usable[0] == "jax":
        return module.local_devices(backend="gpu")[ordinal]
    return module.device("cuda", ordinal) if usable[0] == "torch" else module.cuda.Device(ordinal)


def _placed(words: Array, device: Any) -> Array:
    if isinstance(device, str):
        return words if device == "cpu" else _placed(words, _named_gpu(device))
    package = type(device).__module__.partition(".")[0]
    if package == "torch":
        return sys.modules["torch"].tensor(words, device=device)
    if package == "cupy":
        with device:
            return sys.modules["cupy"].asarray(words)
    if package in ("jax", "jaxlib"):
        return sys.modules["jax"].device_put(words, device)
    raise TypeError(f"key: device has type {type(device).__name__}, expected a name or a framework's device")


def _keys_of_seeds(draw: Draw, seeds: Array) -> Array:
    """shoal_random_key's rule, in the framework's own operations."""
    module, type_name = draw.framework.module, draw.framework.type_of(seeds)
    low = draw.framework.usable("seed", seeds, "int64")
    high = low >> 32 if type_name.endswith("64") else module.zeros_like(low)
    if type_name == "int64":
        high = high * (low >> 31 != -1)
    return draw.framework.usable("seed", module.stack([high, low], -1), "uint32")


@compilable
def key(seed: Array, device: Any = None) -> Array:
    """The key of a 64-bit seed, or the keys of an array of them. A seed that fits 32 bits gives JAX's key.

    It is a NumPy array, or lives where `seed` does, unless `device` is a device of PyTorch, CuPy or JAX, or a
    name such as "cuda:0", which goes to the first of those that is imported.
    """
    draw = Draw("key", seed=seed)
    if package_of(seed) is None and not np.iterable(seed):
        words = np.empty(2, np.uint32)
        whole = draw.integer("seed", seed, -(2**63), 2**64)
        library.shoal_random_key(whole, words.ctypes.data)
        if whole >= 2**63:  # which C would take for a negative seed
            words[0] = whole >> 32
    else:
        words = _keys_of_seeds(draw, draw.array("seed", seed, INTEGERS))
    if device is not None and draw.package != "numpy":
        raise ValueError(f"key: the keys of a {draw.package} array live where it does, so it takes no device")
    return words if device is None else _placed(words, device)


@compilable
def split(key: Array, num: Extents = 2, *, offset: Array = 0) -> Array:
    """`num` new keys for each key, or an array of them with that shape."""
    draw = Draw("split", offset, key=key)
    words = draw.sample("random_split", (), draw.keys(key), draw.shape(num), "uint32", (2,))
    return draw.framework.key_like(words, key) if package_of(key) else words


@compilable
def fold_in(key: Array, data: Array) -> Array:
    """Key number `data` of those that `split` gives. `data` has 32 bits, and broadcasts with the keys."""
    draw = Draw("fold_in", key=key, data=data)
    if is_number(data) and draw.package != "jax":  # nothing goes to the device, as it must for JAX
        return split(key, (), offset=draw.integer("data", data, -(2**31), 2**32) % 2**32)
    words = draw.blocks("random_fold_in", [(2,)], key=draw.keys(key), data=draw.words("data", data))[0]
    return draw.framework.key_like(words, key) if package_of(key) else words


@compilable
def bits(key: Array, shape: Extents = (), dtype: Any = None, *, offset: Array = 0) -> Array:
    """Uniform unsigned integers."""
    draw = Draw("bits", offset, key=key)
    type_name = draw.result_type(dtype, "uint", UNSIGNED)
    return draw.sample("random_bits", (), draw.keys(key), draw.shape(shape), type_name)


@compilable
def uniform(
    key: Array,
    shape: Extents = (),
    dtype: Any = None,
    minval: Array = 0.0,
    maxval: Array = 1.0,
    *,
    offset: Array = 0,
) -> Array:
    """Uniform from `minval` up to `maxval`."""
    draw = Draw("uniform", offset, key=key, minval=minval, maxval=maxval)
    type_name = draw.result_type(dtype, "float", FLOATS)
    keys, extents = draw.keys(key), draw.shape(shape)
    if is_number(minval) and is_number(maxval):
        return draw.sample("random_uniform", (float(minval), float(maxval)), keys, extents, type_name)
    low, high = draw.array("minval", minval, REALS, type_name), draw.array("maxval", maxval, REALS, type_name)
    return draw.sample("random_uniform_each", (), keys, extents, type_name, minval=low, maxval=high)


@compilable
def normal(key: Array, shape: Extents = (), dtype: Any = None, *, offset: Array = 0) -> Array:
    """Normal with mean 0 and variance 1, real or complex."""
    draw = Draw("normal", offset, key=key)
    type_name = draw.result_type(dtype, "float", (*FLOATS, "complex64", "complex128"))
    return draw.sample("random_normal", (), draw.keys(key), draw.shape(shape), type_name)


@compilable
def bernoulli(
    key: Array, p: Array = 0.5, shape: Extents | None = None, mode: str = "low", *, offset: Array = 0
) -> Array:
    """True with probability `p`, whose type is the one drawn, and whose shape is the default.

    `mode="high"` draws twice, to resolve very small probabilities, and takes no offset.
    """
    draw = Draw("bernoulli", offset, key=key, p=p)
    if mode not in BERNOULLI_MODES:
        raise ValueError(f"bernoulli: mode is {mode!r}, expected 'low' or 'high'")
    if mode == "high" and draw.takes_offset():
        raise ValueError("bernoulli: the high mode takes no offset, as its values depend on their count")
    keys, options = draw.keys(key), (BERNOULLI_MODES.index(mode),)
    extents = draw.shape(np.shape(p) if shape is None else shape)
    default = draw.result_type(None, "float", FLOATS)
    if is_number(p) and not isinstance(p, np.floating):
        return draw.sample(
            "random_bernoulli", (*options, TYPE_CODES[default], float(p)), keys, extents, "bool"
        )
    probabilities = draw.array("p", p, FLOATS, "" if hasattr(p, "dtype") else default)
    return draw.sample("random_bernoulli_each", options, keys, extents, "bool", p=probabilities)


@compilable
def randint(
    key: Array, shape: Extents, minval: Array, maxval: Array, dtype: Any = None, *, offset: Array = 0
) -> Array:
    """Integers in [minval, maxval) that the type can hold, or `minval` if there are none."""
    draw = Draw("randint", offset, key=key, minval=minval, maxval=maxval)
    type_name = draw.result_type(dtype, "int", INTEGERS)
    keys, extents = draw.keys(key), draw.shape(shape)
    low, high = (
        draw.integer(name, int(bound), -(2**63), 2**64) if is_number(bound) else bound
        for name, bound in (("minval", minval), ("maxval", maxval))
    )
    if is_number(low) and is_number(high) and max(low, high) < 2**63:
        return draw.sample("random_randint", (low, high), keys, extents, type_name)
    low, high = draw.array("minval", low, INTEGERS), draw.array("maxval", high, INTEGERS)
    return draw.sample("random_randint_each", (), keys, extents, type_name, minval=low, maxval=high)
