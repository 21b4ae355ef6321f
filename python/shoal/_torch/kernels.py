"""The aten kernels of `install()`. Each plans once for each signature, and hands PyTorch what is left."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import torch

from shoal._library import MAX_DIMS
from shoal._replay import MOST_REPLAYS
from shoal._routing import FAMILY_OF, is_faster
from shoal._torch.internals import goes_straight_to_device, hide_from_dynamo, is_in_forward_mode, out_names
from shoal._torch.launch import Launch, launcher
from shoal._torch.plans import COMPOSITES, KERNELS, Plan

TYPES = (torch.float32, torch.float64, torch.complex64, torch.complex128)
UNSEEN: Any = object()
Tensor = torch.Tensor
Planner = Callable[..., Plan | None]


class _Thread(threading.local):
    is_redoing = False


_thread = _Thread()


def _redo(stock: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """After a failure PyTorch alone decides, so the operators that it calls must not come back here."""
    _thread.is_redoing = True
    try:
        return stock(*args, **kwargs)
    finally:
        _thread.is_redoing = False


def _describe(x: Any) -> Hashable:
    if isinstance(x, Tensor):
        return x.dtype, x.shape, x.stride(), x.get_device(), x.is_conj(), x.is_neg()
    return x  # type: ignore[no-any-return]


def _is_lazy(x: Any) -> bool:
    return isinstance(x, Tensor) and bool(x.is_conj() or x.is_neg())


def _resolved(args: Sequence[Any]) -> list[Any]:
    return [x.resolve_conj().resolve_neg() if _is_lazy(x) else x for x in args]


def _prepare(
    planner: Planner, args: Sequence[Any], options: Mapping[str, Any], outs: Sequence[Any]
) -> Launch | None:
    first, tensors = args[0], [x for x in args if isinstance(x, Tensor)]
    if (
        first.dtype not in TYPES
        or first.ndim < 2
        or tensors[-1].dtype != first.dtype  # only pivots come between
        or any(x.numel() == 0 or not 1 <= x.ndim <= MAX_DIMS for x in tensors)
        or any(x.device != first.device for x in (*tensors, *outs))
        or any(map(_is_lazy, outs))
    ):
        return None
    plan = None
    with contextlib.suppress(RuntimeError):  # the batches do not broadcast
        plan = planner(*args, **options)
    if plan is None:
        return None
    batch = plan.batch(args)
    rows, columns = args[plan.places[0]].shape[-2:]
    if first.is_cuda and first.dtype == torch.complex128 and FAMILY_OF[plan.operation] == "lu":
        columns *= 2  # it outgrows the chip at half the area
    if not is_faster(plan.operation, first.device.type, batch.numel(), rows, columns):
        return None
    launch = launcher(plan, batch, _resolved(args), outs)
    if launch and any(map(_is_lazy, args)):
        return lambda args, outs: launch(_resolved(args), outs)
    return launch


def _kernel(name: str, planner: Planner, key: str) -> Callable[..., Any]:
    stock = torch.library.get_kernel(f"aten::{name}", key).call_boxed
    names, is_above_autograd = out_names(name), key.startswith("Autograd")
    launches: dict[Hashable, Launch | None] = {}

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        if is_above_autograd and (
            not goes_straight_to_device(keys.raw_repr())
            or is_in_forward_mode()
            or ((args[0].requires_grad or args[-1].requires_grad) and torch.is_grad_enabled())
        ):
            return stock(keys, *args, **kwargs)
        signature = (*map(_describe, args), *kwargs, *map(_describe, kwargs.values()))
        outs = names and [kwargs[out] for out in names]
        launch = launches.get(signature, UNSEEN)
        if launch is UNSEEN:
            if len(launches) >= MOST_REPLAYS:
                launches.clear()
            options = {option: x for option, x in kwargs.items() if option not in names}
            launch = launches[signature] = _prepare(planner, args, options, outs)
        if launch is None or _thread.is_redoing:
            return stock(keys, *args, **kwargs)
        results = launch(args, outs)
        return _redo(stock, keys, *args, **kwargs) if results is None else results

    hide_from_dynamo(kernel)
    return kernel


def register(library: Any) -> None:
    kernels = [
        (name, _kernel(name, planner, prefix + device), prefix + device)
        for table, prefixes in ((KERNELS, [""]), (COMPOSITES, ["", "Autograd"]))
        for name, planner in table.items()
        for prefix in prefixes
        for device in ("CPU", "CUDA")
    ]
    for name, kernel, key in kernels:  # only now, since one registration changes what stands at other keys
        library.impl(name, kernel, key, with_keyset=True)
