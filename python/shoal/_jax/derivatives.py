"""A kernel's derivatives are those that JAX gives its equivalent, with Shoal's kernels inside them."""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp

from shoal._frameworks.base import Array
from shoal._jax import internals
from shoal._jax.equivalents import EQUIVALENTS
from shoal._jax.internals import Aval, Rule
from shoal._jax.primitive import Kernel
from shoal._jax.rewriting import on_shoal

# JAX's rules decompose the matrix anyway, so their results spare a second decomposition.
DECOMPOSITIONS = ("eigh", "eigvalsh", "svd", "svdvals")
SOLVES = ("trsm", "solve_triangular", "solve", "lu_solve", "cho_solve", "solve_positive")


def _equivalent(kernel: Kernel, arrays: Sequence[Array]) -> list[Array]:
    def turned(xs: Sequence[Array], first: int) -> list[Array]:
        return [x.mT if index in kernel.transposed else x for index, x in enumerate(xs, first)]

    return turned(EQUIVALENTS[kernel.operation](kernel, *turned(kernel.spread(arrays), 0)), len(arrays))


def _with_types(results: Sequence[Aval]) -> Callable[[Rule], Rule]:
    """Several of JAX's rules cannot work out explicit shardings, so XLA does, given the results' own."""
    axes = results[0].sharding.mesh.explicit_axes
    if not axes:
        return lambda function: function
    return partial(jax.sharding.auto_axes, axes=axes, out_sharding=[aval.sharding for aval in results])


def jvp(
    primals: Sequence[Array], tangents: Sequence[Array], *, kernel: Kernel
) -> tuple[list[Array], list[Array]]:
    results = kernel(*primals)
    changes = [internals.Zero(jax.typeof(x).to_tangent_aval()) for x in results]
    floating = [i for i, x in enumerate(results) if jnp.issubdtype(x.dtype, jnp.inexact) and x.size]
    moving = {i: t for i, t in enumerate(tangents) if not isinstance(t, internals.Zero) and t.size}
    if not floating or not moving:
        return results, changes
    if kernel.operation not in EQUIVALENTS:
        raise NotImplementedError(f"{kernel.operation.removesuffix('_each')} has no derivative under JAX")

    def pushed(arrays: Sequence[Array], directions: dict[int, Array]) -> object:
        @_with_types([jax.typeof(results[i]) for i in floating])
        def function(fixed: Sequence[Array], moved: dict[int, Array]) -> list[Array]:
            outputs = _equivalent(kernel, [moved.get(i, x) for i, x in enumerate(fixed)])
            return [outputs[i] for i in floating]

        return jax.jvp(partial(function, arrays), ({i: arrays[i] for i in directions},), (directions,))

    for i, value, change in zip(floating, *on_shoal(pushed, primals, moving), strict=True):
        changes[i] = change
        if kernel.operation in DECOMPOSITIONS:
            results[i] = value
    return results, changes


def transpose(cotangents: Sequence[Array], *arrays: Array, kernel: Kernel) -> list[Array]:
    """A solution is linear in B, which comes last."""
    *factors, b = arrays
    if kernel.operation not in SOLVES or any(map(internals.is_undefined_primal, factors)):
        raise NotImplementedError(f"{kernel.operation} cannot be transposed")

    def pulled(fixed: Sequence[Array], cotangent: Array) -> object:
        return jax.linear_transpose(lambda x: _equivalent(kernel, [*fixed, x])[0], b.aval)(cotangent)

    return [*[None] * len(factors), *on_shoal(pulled, factors, internals.instantiate_zeros(cotangents[0]))]
