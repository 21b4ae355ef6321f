"""JAX's arrays are immutable and its streams private, so calls go through XLA's FFI."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import jax

from shoal._frameworks.base import Array, CompilingFramework, Input, Output, Replay
from shoal._frameworks.numpy import name_of
from shoal._jax.primitive import Kernel
from shoal._library import Options

THREEFRY_KEY = "key<fry>"


def _core_dims(operation: str, inputs: Sequence[Input]) -> tuple[int, ...]:
    """The dimensions of random keys are batch dimensions to XLA, which may then shard them."""
    if operation == "threefry2x32":
        return (0,) * len(inputs)
    if operation.startswith("random_"):
        return tuple(given.array.ndim - inputs[0].array.ndim + 1 for given in inputs)
    return tuple(given.rank for given in inputs)


@lru_cache(maxsize=1024)
def _compiled(
    operation: str, options: Options, ranks: tuple[int, ...], outputs: tuple[Output, ...], spare: int | None
) -> Callable[..., list[Array]]:
    def call(*arrays: Array) -> list[Array]:
        batch_dims = max(x.ndim - rank for x, rank in zip(arrays, ranks, strict=True))
        aligned = [
            jax.lax.broadcast_to_rank(x, batch_dims + rank) for x, rank in zip(arrays, ranks, strict=True)
        ]
        results = tuple(
            Output(shape[batch_dims:], jax.dtypes.canonicalize_dtype(type_name).name)
            for shape, type_name in outputs
        )
        in_place = None if spare is None else (spare, 0)
        return Kernel(operation, options, batch_dims, results, in_place=in_place)(*aligned)

    call.__name__ = f"shoal_{operation}"
    compiled: Callable[..., list[Array]] = jax.jit(call)
    return compiled


class Adapter(CompilingFramework):
    module = jax.numpy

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
        if any(map(jax.export.is_symbolic_dim, array.shape)):
            raise TypeError(f"{name} has the symbolic shape {array.shape}; Shoal's functions need fixed ones")
        return array if array.dtype == dtype else array.astype(dtype)

    def compiled(self, function: Callable[..., Any], name: str, constants: Sequence[int]) -> Replay:
        def whole(*arguments: Any) -> Any:
            return function(*arguments)

        whole.__name__ = f"shoal_{name}"
        jitted = jax.jit(whole, static_argnums=constants)

        def replay(arguments: Sequence[Array]) -> Any:
            try:
                return jitted(*arguments)
            except (TypeError, ValueError):  # it needs an array's values, or else will say why not
                return None

        return replay

    def run(
        self,
        operation: str,
        options: Options,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        spare: Array,
    ) -> list[Array]:
        arrays = [given.array for given in inputs]
        spared = max((i for i, array in enumerate(arrays) if array is spare), default=None)
        return _compiled(operation, options, _core_dims(operation, inputs), tuple(outputs), spared)(*arrays)
