"""The private names of PyTorch that its dispatcher makes necessary."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch._C._dynamo import eval_frame
from torch.utils._python_dispatch import TorchDispatchMode

__all__ = ["TorchDispatchMode"]

Key = torch._C.DispatchKey
below_autograd = torch._C._AutoDispatchBelowAutograd
are_transforms_active = torch._C._are_functorch_transforms_active
is_transformed = torch._C._functorch.is_functorch_wrapped_tensor


def is_in_forward_mode() -> bool:
    return bool(torch.autograd.forward_ad._current_level >= 0)


def has_own_dispatch(tensor: Any) -> bool:
    """Whether it is of a kind that stands for a tensor, such as a fake one, and may have no memory."""
    keys = torch._C._dispatch_keys(tensor)
    return bool(keys.has(Key.Python) or keys.has(Key.Functionalize))


@lru_cache(maxsize=64)
def goes_straight_to_device(raw_keys: int) -> bool:
    """Whether only autograd lies between a call with these dispatch keys and a dense kernel."""
    keys = torch._C.DispatchKeySet.from_raw_repr(raw_keys)
    for passive in (Key.AutogradCPU, Key.AutogradCUDA, Key.ADInplaceOrView, Key.BackendSelect):
        keys = keys.remove(passive)
    return keys.highestPriorityTypeId() in (Key.CPU, Key.CUDA)


def stream_getter() -> Callable[[int], int]:
    """What gives a device's current stream. A build for the CPU lacks it."""
    getter: Callable[[int], int] = torch._C._cuda_getCurrentRawStream
    return getter


def hide_from_dynamo(function: Callable[..., Any]) -> None:
    """As torch.compiler.disable, but with no cost for each call, and without importing the compiler."""
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))


def unregister(library: Any) -> None:
    library._destroy()


def out_names(name: str) -> list[str]:
    """The `out` arguments of an aten overload, such as "geqrf.a"."""
    operator, _, overload = name.partition(".")
    return [x.name for x in torch._C._get_schema(f"aten::{operator}", overload).arguments if x.is_out]
