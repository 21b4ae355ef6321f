"""The primitive that stands for any call of the C library, with its shapes and its rule for `vmap`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec

from shoal._frameworks.base import Array, Output, Shape
from shoal._jax import internals
from shoal._jax.internals import Aval
from shoal._library import Options


@dataclass(frozen=True)
class Kernel:
    """Its arrays all start with `batch_dims` dimensions, in which an input's extent may be 1."""

    operation: str
    options: Options
    batch_dims: int
    results: tuple[Output, ...]  # behind the batch dimensions
    transposed: tuple[int, ...] = ()  # the arrays, counting inputs and then results, that C sees transposed
    in_place: tuple[int, int] | None = None  # an input, and the result that may take its memory

    def __call__(self, *arrays: Array) -> list[Array]:
        varying = [internals.varying_axes(jax.typeof(x)) for x in arrays]
        missing = [tuple(frozenset().union(*varying) - own) for own in varying]
        alike = [
            jax.lax.pcast(x, axes, to="varying") if axes else x
            for x, axes in zip(arrays, missing, strict=True)
        ]
        return list(shoal_p.bind(*alike, kernel=self))

    def batch_of(self, avals: Sequence[Aval]) -> Shape:
        return np.broadcast_shapes(*(aval.shape[: self.batch_dims] for aval in avals))

    def aval_with(self, inputs: Sequence[Aval], core: Shape, dtype: object) -> Aval:
        """Of an array that has the inputs' batch, sharded as that is, and then the shape `core`."""
        like = max(inputs, key=lambda aval: not aval.sharding.mesh.empty)
        given = [internals.sharded_axes(aval)[: self.batch_dims] for aval in inputs]
        axes = [next(filter(None, choices), None) for choices in zip(*given, strict=True)]
        sharding = like.sharding.update(spec=PartitionSpec(*axes, *[None] * len(core)))
        return like.update(
            shape=self.batch_of(inputs) + core, dtype=dtype, weak_type=False, sharding=sharding
        )

    def spread(self, arrays: Sequence[Array]) -> list[Array]:
        """Each input with the whole batch."""
        avals = [jax.typeof(x) for x in arrays]
        return [_broadcast(x, self.aval_with(avals, x.shape[self.batch_dims :], x.dtype)) for x in arrays]


def _broadcast(array: Array, to: Aval) -> Array:
    whole = jnp.broadcast_to(array, to.shape)
    same = internals.sharded_axes(jax.typeof(whole)) == internals.sharded_axes(to)
    return whole if same else jax.sharding.reshard(whole, to.sharding)


def _result_avals(*inputs: Aval, kernel: Kernel) -> list[Aval]:
    return [kernel.aval_with(inputs, core, jnp.dtype(type_name)) for core, type_name in kernel.results]


def _mapped(
    arrays: Sequence[Array], axes: Sequence[int | None], *, kernel: Kernel
) -> tuple[list[Array], list[int]]:
    leading = [
        x[None] if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in zip(arrays, axes, strict=True)
    ]
    return replace(kernel, batch_dims=kernel.batch_dims + 1)(*leading), [0] * len(kernel.results)


@partial(jax.jit, static_argnames="kernel")
def _eagerly(*arrays: Array, kernel: Kernel) -> list[Array]:
    return kernel(*arrays)


def _run(*arrays: Array, kernel: Kernel) -> list[Array]:
    # To find where a NaN arose, JAX would run this again for ever.
    with jax.disable_jit(False), jax.debug_nans(False), jax.debug_infs(False):
        return list(_eagerly(*arrays, kernel=kernel))


shoal_p = internals.new_primitive("shoal")
shoal_p.multiple_results = True
shoal_p.def_impl(_run)
shoal_p.def_abstract_eval(_result_avals)
internals.batching_rules[shoal_p] = _mapped
