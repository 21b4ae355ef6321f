"""Turns a plan into the shortest Python that carries it out, with PyTorch's ways of failing."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import torch

from shoal._frameworks import adapter_for
from shoal._frameworks.base import Array
from shoal._frameworks.torch import open_gpu
from shoal._library import Context, Prepared, make_view
from shoal._torch.internals import stream_getter
from shoal._torch.plans import Layout, Plan

# Takes the arguments and any `out` tensors. Gives None if PyTorch's kernel has to run after all.
Launch = Callable[[Sequence[Any], Sequence[Array]], Any]


def _counting_from_one(context: Context) -> Context:
    context.call("set_pivot_base", 1)
    return context


@cache
def _cpu_context() -> Context:
    return _counting_from_one(Context("cpu"))


@lru_cache(maxsize=256)
def _gpu_context(device: int, stream: int) -> Context:
    return _counting_from_one(open_gpu(device, stream))


def _context_getter(like: Array) -> Callable[[], Context]:
    if not like.is_cuda:
        return _cpu_context
    device, stream_of = like.get_device(), stream_getter()
    return lambda: _gpu_context(device, stream_of(device))


class _Summary(threading.local):
    """A thread's one `info` for a whole batch. In pinned memory, it spares a sum and a copy."""

    def __init__(self) -> None:
        self.memory = torch.empty((), dtype=torch.int32, device="cpu", pin_memory=True)
        self.code = ctypes.c_int.from_address(self.memory.data_ptr())


_summary = cache(_Summary)


def _failure_test(plan: Plan, count: int) -> Callable[[Array], bool]:
    """Whether `info` tells of a matrix for which PyTorch has other values, or an exception. It waits."""
    if plan.allows_singular:
        return (lambda info: info.item() < 0) if count == 1 else (lambda info: info.min().item() < 0)
    return torch.Tensor.item if count == 1 else lambda info: info.any().item()


def _resize(out: Array, layout: Layout) -> None:
    out.resize_(layout.shape)
    if len(layout.shape) > 1:
        out.as_strided_(layout.shape, layout.strides)


def launcher(plan: Plan, batch: torch.Size, args: Sequence[Any], outs: Sequence[Array]) -> Launch | None:
    """For calls like this one. PyTorch casts to, warns of or refuses an `out` that does not fit."""
    like, places, finish = args[0], plan.places, plan.finish
    is_summed = plan.waits and like.is_cuda and not plan.returns_info
    is_checked = (plan.waits or not like.is_cuda) and not is_summed
    info = Layout(batch, torch.empty(batch, device="meta").stride(), torch.int32)
    layouts = [*plan.results, *[info] * (plan.returns_info or is_checked)]
    count = len(plan.results) + plan.returns_info
    resized = []
    for place, out in enumerate(outs):
        if out.dtype != layouts[place].dtype or (out.numel() and out.shape != layouts[place].shape):
            return None
        if out.shape == layouts[place].shape:
            layouts[place] = layouts[place]._replace(strides=out.stride())
        else:
            resized.append(place)

    written = [place for place, layout in enumerate(layouts) if 0 not in layout.shape]
    arrays = [args[place] for place in places]
    arrays += [torch.empty_strided(*layouts[i][:2], dtype=layouts[i].dtype, device="meta") for i in written]
    adapter: Any = adapter_for("torch")
    views = [adapter.view(plan.views[i](x) if i in plan.views else x) for i, x in enumerate(arrays)]
    prepared = Prepared(plan.operation, plan.options, views + [make_view(0, "int32", (), ())] * is_summed)
    makers = [
        partial(torch.empty_strided, tuple(shape), strides, dtype=dtype, device=like.device)
        for shape, strides, dtype in layouts[len(outs) :]
    ]
    context_of, has_failed = _context_getter(like), _failure_test(plan, batch.numel())
    # Of PyTorch's GPU kernels, only that for one Cholesky factor takes a NaN for a failure.
    recode = torch.abs_ if plan.operation == "cholesky" and batch.numel() == 1 else torch.relu_

    def launch(args: Sequence[Any], outs: Sequence[Array]) -> Any:
        results = [make() for make in makers]
        addresses = [args[place].data_ptr() for place in places]
        if outs:
            for place in resized:
                _resize(outs[place], layouts[place])
            if any(out.data_ptr() in addresses for out in outs):  # a failure would destroy the input
                return None
            results[:0] = outs
        context = context_of()
        addresses += [results[place].data_ptr() for place in written]
        if is_summed:
            summary = _summary().code
            summary.value = 0
            addresses.append(ctypes.addressof(summary))
        status = prepared.call_at(context.handle, prepared.address, *addresses)
        if status:
            _raise_unless_refused(context, status)
            return None
        if is_summed:
            context.call("wait")
            if summary.value:
                return None
        elif is_checked:
            if has_failed(results[-1]):
                return None
        elif plan.returns_info:
            recode(results[-1])
        if finish:
            return finish(*results[:count])
        return results[0] if count == 1 else tuple(results[:count])

    return launch


def _raise_unless_refused(context: Context, status: int) -> None:
    try:
        context.check(status)
    except ValueError:
        pass  # such as an `out` that overlaps; nothing was written
    except MemoryError as error:
        raise torch.OutOfMemoryError(str(error)) from None
