import sys
from functools import lru_cache

import torch

from shoal._frameworks.base import Array, Output, PointerFramework
from shoal._library import Context, View, make_view


@lru_cache(maxsize=64)
def _name_of(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


@lru_cache(maxsize=256)
def _gpu_context(device: int, stream: int) -> Context:
    def allocate(size: int) -> int | None:
        try:
            return int(torch.cuda.caching_allocator_alloc(size, device, stream))
        except torch.cuda.OutOfMemoryError:
            return None

    context = Context(f"{'hip' if torch.version.hip else 'cuda'}:{device}")  # PyTorch calls both "cuda"
    context.call("set_stream", stream)
    context.use_allocator(allocate, torch.cuda.caching_allocator_delete)
    return context


def _is_tracing() -> bool:
    make_fx = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(torch.jit.is_tracing() or (make_fx and make_fx.get_proxy_mode()))


class Adapter(PointerFramework):
    module = torch

    def __init__(self) -> None:
        self._cpu_context = Context("cpu")

    def type_of(self, array: Array) -> str:
        return _name_of(array.dtype)

    def adopt(self, host: Array, like: Array) -> Array:
        return torch.tensor(host.copy(), device=like.device)

    def usable(self, name: str, array: Array, type_name: str) -> Array:
        tangent = torch.autograd.forward_ad.unpack_dual(array).tangent
        if tangent is not None or (array.requires_grad and torch.is_grad_enabled()):
            raise NotImplementedError(
                f"{name} needs a gradient, which Shoal cannot give; pass {name}.detach()"
            )
        if array.layout is not torch.strided:
            raise TypeError(f"{name} has the layout {array.layout}; pass {name}.to_dense()")
        if _name_of(array.dtype) != type_name:
            array = array.to(getattr(torch, type_name))
        return array.resolve_conj().resolve_neg() if array.is_conj() or array.is_neg() else array

    def view(self, array: Array) -> View:
        return make_view(array.data_ptr(), _name_of(array.dtype), array.shape, array.stride())

    def empty(self, output: Output, like: Array) -> Array:
        return like.new_empty(output.shape, dtype=getattr(torch, output.type))

    def context(self, like: Array) -> Context:
        if _is_tracing():
            raise NotImplementedError("PyTorch's tracers cannot see Shoal's calls, and would leave them out")
        if like.is_cuda:
            device = like.get_device()
            return _gpu_context(device, torch.cuda.current_stream(device).cuda_stream)
        if not like.is_cpu:
            raise ValueError(f"Shoal runs on cpu and cuda tensors, not on {like.device}")
        return self._cpu_context

    def claim(self, array: Array) -> bool:
        if array.requires_grad:
            return False
        torch.autograd.graph.increment_version(array)  # so that autograd notices if it had saved these values
        return True
