"""`torch.ops.shoal.run`: any call of the library, as autograd, vmap and the compiler see it."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import torch

from shoal._frameworks import adapter_for
from shoal._frameworks.base import Array, Input, Output, PointerFramework
from shoal._library import MAX_DIMS, Options
from shoal._torch.derivatives import differentiable
from shoal._torch.internals import (
    TorchDispatchMode,
    are_transforms_active,
    below_autograd,
    is_in_forward_mode,
)
from shoal._torch.job import Job, broadcast_batch, with_batch

UNBATCHED = ("vbe_offsets", "generate_vbe_metadata")


def _run(tensors: Sequence[Array], text: str, extents: Sequence[int]) -> list[Array]:
    job = Job.unpacked(text, extents)
    batch = taken = broadcast_batch(tensors, job.ranks)
    if len(batch) + max(2, *job.ranks, *(len(result.shape) for result in job.results)) > MAX_DIMS:
        taken = (math.prod(batch),)  # vmap has added too many dimensions
        tensors = [
            with_batch(x, rank, batch).flatten(0, len(batch) - 1) if batch else x[None]
            for x, rank in zip(tensors, job.ranks, strict=True)
        ]
    adapter: Any = adapter_for("torch")
    inputs = list(map(Input, job.names, tensors, job.ranks))
    results = PointerFramework.run(adapter, job.operation, job.options, inputs, job.outputs(taken), None)
    if taken == batch:
        return results
    return [x.reshape(output.shape) for x, output in zip(results, job.outputs(batch), strict=True)]


def _fake(tensors: Sequence[Array], text: str, extents: Sequence[int]) -> list[Array]:
    job = Job.unpacked(text, extents)
    outputs = job.outputs(broadcast_batch(tensors, job.ranks))
    return [tensors[0].new_empty(shape, dtype=getattr(torch, type_name)) for shape, type_name in outputs]


def _needs_derivative(tensor: Array) -> bool:
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    return is_in_forward_mode() and torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None


def _autograd(tensors: Sequence[Array], text: str, extents: Sequence[int]) -> Any:
    job = Job.unpacked(text, extents)
    if any(map(_needs_derivative, tensors)) and job.results[0].type.startswith(
        ("float", "bfloat", "complex")
    ):
        return differentiable(job, tensors)
    with below_autograd():
        return job.run(*tensors)


def _vmap(info: Any, dims: Any, tensors: Sequence[Array], text: str, extents: Sequence[int]) -> Any:
    job = Job.unpacked(text, extents)
    leading = [x[None] if dim is None else x.movedim(dim, 0) for x, dim in zip(tensors, dims[0], strict=True)]
    if job.operation in UNBATCHED:
        calls = [job.run(*(x[min(i, len(x) - 1)] for x in leading)) for i in range(info.batch_size)]
        results = [torch.stack(parts) for parts in zip(*calls, strict=True)]
    else:
        depths = [x.ndim - rank for x, rank in zip(leading, job.ranks, strict=True)]
        paddings = [(slice(None), *[None] * (max(depths) - depth)) for depth in depths]
        results = job.run(*(x[padding] for x, padding in zip(leading, paddings, strict=True)))
    return results, [0] * len(results)


class _Transparent(TorchDispatchMode):  # type: ignore[misc]
    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return operator(*args, **(kwargs or {}))


def run_as_operator(
    operation: str, options: Options, inputs: Sequence[Input], outputs: Sequence[Output]
) -> list[Array]:
    # Below each of its levels, torch.func restores the dispatch keys that it found above. So the modes of
    # the derivative rules take effect only if some mode is active already.
    with _Transparent() if are_transforms_active() else contextlib.nullcontext():
        return list(Job.of(operation, options, inputs, outputs).run(*(given.array for given in inputs)))


_library = torch.library.Library("shoal", "DEF")
_library.define(
    "run(Tensor[] tensors, str job, SymInt[] extents) -> Tensor[]", tags=[torch.Tag.pt2_compliant_tag]
)
_library.impl("run", _run, "CompositeExplicitAutograd")
_library.impl("run", _autograd, "Autograd")
torch.library.register_fake("shoal::run", _fake, lib=_library)
torch.library.register_vmap("shoal::run", _vmap, lib=_library)
