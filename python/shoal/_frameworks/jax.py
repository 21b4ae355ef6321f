"""JAX's arrays are immutable and its streams private, so calls go through XLA's FFI."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import jax
import numpy as np

from shoal._frameworks.base import Array, Framework, Input, Output
from shoal._frameworks.numpy import name_of
from shoal._library import OPERATIONS, Options, library, packed_options

TARGET = "shoal_call"
THREEFRY_KEY = "key<fry>"


@lru_cache(maxsize=1024)
def _compiled(
    operation: str, options: Options, ranks: tuple[int, ...], outputs: tuple[Output, ...]
) -> Callable[..., list[Array]]:
    def call(*arrays: Array) -> list[Array]:
        batch = np.broadcast_shapes(
            *(x.shape[: x.ndim - rank] for x, rank in zip(arrays, ranks, strict=True))
        )
        # With equal numbers of batch dimensions, the one that vmap adds lines up too.
        aligned = [
            jax.lax.broadcast_to_rank(x, len(batch) + rank) for x, rank in zip(arrays, ranks, strict=True)
        ]
        unwanted_info = [Output(batch, "int32")] * (OPERATIONS[operation].arrays - len(arrays) - len(outputs))
        shapes = [
            jax.ShapeDtypeStruct(shape, jax.dtypes.canonicalize_dtype(type_name))
            for shape, type_name in (*outputs, *unwanted_info)
        ]
        results = jax.ffi.ffi_call(TARGET, shapes, vmap_method="expand_dims")(
            *aligned,
            operation=operation,
            options=np.array(packed_options(operation, options), np.complex128).view(np.float64),
        )
        return list(results[: len(outputs)])

    call.__name__ = f"shoal_{operation}"
    compiled: Callable[..., list[Array]] = jax.jit(call)
    return compiled


class Adapter(Framework):
    module = jax.numpy

    def __init__(self) -> None:
        for platform, driver in (("cpu", "cpu"), ("CUDA", "cuda"), ("ROCM", "hip")):
            handler = getattr(library, f"shoal_xla_{driver}")
            jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(handler), platform=platform)

    def type_of(self, array: Array) -> str:
        return name_of(array.dtype)

    def default_bits(self) -> int:
        return 8 * int(jax.dtypes.canonicalize_dtype(float).itemsize)

    def key_words(self, key: Array) -> Array:
        return jax.random.key_data(key) if key.dtype.name == THREEFRY_KEY else key

    def key_like(self, words: Array, key: Array) -> Array:
        typed = key.dtype.name == THREEFRY_KEY
        return jax.random.wrap_key_data(words, impl="threefry2x32") if typed else words

    def adopt(self, host: Array, like: Array) -> Array:
        return jax.numpy.asarray(host)

    def usable(self, name: str, array: Array, type_name: str) -> Array:
        dtype = jax.dtypes.canonicalize_dtype(type_name)
        return array if array.dtype == dtype else array.astype(dtype)

    def run(
        self,
        operation: str,
        options: Options,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        spare: Array,
    ) -> list[Array]:
        ranks = tuple(given.rank for given in inputs)
        return _compiled(operation, options, ranks, tuple(outputs))(*(given.array for given in inputs))
