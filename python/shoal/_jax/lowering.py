"""Shoal's primitive as a custom call to the handlers in src/xla."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import jax
import numpy as np

from shoal._frameworks.base import Array, Shape
from shoal._jax import internals, streams
from shoal._jax.internals import Aval, RuleContext
from shoal._jax.primitive import Kernel
from shoal._library import MAX_DIMS, Context, Prepared, View, library, make_view, packed_options

DRIVERS = {"cpu": "cpu", "cuda": "cuda", "rocm": "hip"}  # Shoal's, for each of JAX's platforms
XLA_PLATFORMS = {"cpu": "cpu", "cuda": "CUDA", "rocm": "ROCM"}


@cache
def _target(operation: str, platform: str) -> str:
    """Registered only once JAX has started, which a handler that XLA refuses would otherwise prevent."""
    jax.devices()
    name, handler = f"shoal_{operation}", getattr(library, f"shoal_xla_{DRIVERS[platform]}")
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(handler), platform=XLA_PLATFORMS[platform])
    jax.ffi.register_ffi_target_as_batch_partitionable(name)
    return name


@cache
def _gpu(platform: str) -> Context | None:
    """None when lowering for a kind of GPU that this process does not have."""
    try:
        device = jax.local_devices(backend=platform)[0]
    except RuntimeError:
        return None
    return Context(f"{DRIVERS[platform]}:{device.local_hardware_id}")


def _view(number: int, shape: Shape, type_name: str, transposed: bool) -> View:
    strides = [math.prod(shape[dimension + 1 :]) for dimension in range(len(shape))]
    if transposed:
        shape, strides[-2:] = (*shape[:-2], shape[-1], shape[-2]), (strides[-1], strides[-2])
    return make_view(number, type_name, shape, strides)


def _scratch_of_a_matrix(
    kernel: Kernel, avals: Sequence[Aval], shared: dict[int, int], platform: str, devices: int
) -> int:
    """Scratch is sharded with the batch. Being capped, it is most for each matrix in the smallest shard."""
    gpu, batch = None if platform == "cpu" else _gpu(platform), kernel.batch_of(avals)
    if gpu is None or 0 in batch:
        return 0
    shapes = [aval.shape for aval in avals]
    if devices > 1:
        batch = (-(-math.prod(batch) // devices),)
        shapes = [batch + shape[kernel.batch_dims :] for shape in shapes]
    views = [
        _view(1 + shared.get(i, i), shapes[i], aval.dtype.name, i in kernel.transposed)
        for i, aval in enumerate(avals)
    ]
    return -(-Prepared(kernel.operation, kernel.options, views).scratch_bytes(gpu) // math.prod(batch))


def _sharding_attributes(kernel: Kernel, inputs: Sequence[Aval], results: Sequence[Aval]) -> dict[str, Any]:
    """They tell XLA that all arrays share their batch dimensions, and no others."""
    names = itertools.chain("ijklmnopqrstuvwxyz", (f"z_{number}" for number in itertools.count(1)))
    extents = {next(names): extent for extent in kernel.batch_of(inputs)}
    batch = list(extents)

    def factors(aval: Aval) -> str:
        own = {next(names): extent for extent in aval.shape[kernel.batch_dims :]}
        extents.update(own)
        return f"[{', '.join([*batch, *own])}]"

    mapping = f"({', '.join(map(factors, inputs))})->({', '.join(map(factors, results))})"
    sizes = ", ".join(f"{name}={extent}" for name, extent in extents.items())
    return {
        "sdy.sharding_rule": internals.parse_attribute(
            f"#sdy.op_sharding_rule<{mapping} {{{sizes}}}, custom>"
        ),
        "mhlo.frontend_attributes": internals.parse_attribute(f'{{num_batch_dims = "{kernel.batch_dims}"}}'),
    }


def _custom_call(
    context: RuleContext, operands: Sequence[Any], kernel: Kernel, platform: str, devices: int
) -> Any:
    inputs, results = list(context.avals_in), list(context.avals_out)
    pairs = [kernel.in_place] if kernel.in_place else []
    aliases = {i: j for i, j in pairs if inputs[i].shape == results[j].shape}
    shared = {len(inputs) + j: i for i, j in aliases.items()}
    scratch = _scratch_of_a_matrix(kernel, inputs + results, shared, platform, devices)
    if scratch:
        results.append(kernel.aval_with(inputs, (scratch,), np.dtype(np.uint8)))
    rule = jax.ffi.ffi_lowering(
        _target(kernel.operation, platform),
        operand_output_aliases=aliases,
        extra_attributes=_sharding_attributes(kernel, inputs, results) if devices > 1 else None,
    )
    values = rule(
        context.replace(avals_out=results),
        *operands,
        operation=kernel.operation,
        options=np.array(packed_options(kernel.operation, kernel.options), np.complex128).view(np.float64),
        transposed=np.int64(sum(1 << index for index in kernel.transposed)),
        scratch=np.int64(scratch > 0),
    )
    return list(values)[: len(kernel.results)]


def _with_one_batch_dimension(*arrays: Array, kernel: Kernel) -> list[Array]:
    batch = kernel.batch_of(arrays)
    flat = [x.reshape(math.prod(batch), *x.shape[len(batch) :]) for x in kernel.spread(arrays)]
    return [x.reshape(batch + x.shape[1:]) for x in replace(kernel, batch_dims=1)(*flat)]


def _with_whole_batches(*arrays: Array, kernel: Kernel) -> list[Array]:
    return kernel(*kernel.spread(arrays))


def lower(context: RuleContext, *operands: Any, kernel: Kernel, platform: str) -> Any:
    def by_way_of(function: internals.Rule) -> Any:
        return internals.lower_fun(function)(context, *operands, kernel=kernel)

    avals, devices = [*context.avals_in, *context.avals_out], internals.partitions(context)
    if kernel.batch_dims > 1 and max(kernel.batch_dims + 2, *(aval.ndim for aval in avals)) > MAX_DIMS:
        return by_way_of(_with_one_batch_dimension)
    # With explicit axes, one key's values are replicated by their type.
    pieces = 1 if avals[-1].sharding.mesh.explicit_axes else streams.pieces_of(kernel, devices)
    if pieces > 1:
        return by_way_of(partial(streams.draw_in_pieces, pieces=pieces))
    if kernel.batch_dims == 0 or any(0 in aval.shape for aval in avals):
        devices = 1
    # XLA would shard an extent of 1 like the others, and leave most devices with padding.
    if devices > 1 and len({aval.shape[: kernel.batch_dims] for aval in avals}) > 1:
        return by_way_of(_with_whole_batches)
    return _custom_call(context, operands, kernel, platform, devices)
