from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial

import torch

from shoal._frameworks.base import Array, Input, Output, PointerFramework
from shoal._library import Context, Options, View, make_view
from shoal._torch.internals import has_own_dispatch
from shoal._torch.operator import run_as_operator


@lru_cache(maxsize=64)
def _name_of(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def open_gpu(device: int, stream: int) -> Context:
    def allocate(size: int) -> int | None:
        try:
            return int(torch.cuda.caching_allocator_alloc(size, device, stream))
        except torch.cuda.OutOfMemoryError:
            return None

    context = Context(f"{'hip' if torch.version.hip else 'cuda'}:{device}")  # PyTorch calls both "cuda"
    context.call("set_stream", stream)
    context.use_allocator(allocate, torch.cuda.caching_allocator_delete)
    return context


_gpu_context = lru_cache(maxsize=256)(open_gpu)


def _is_intercepted() -> bool:
    """Whether PyTorch is tracing or transforming the operations that it sees."""
    return bool(
        torch._C._len_torch_dispatch_stack()
        or torch.autograd.forward_ad._current_level >= 0
        or torch._C._is_tracing()
        or torch._C._are_functorch_transforms_active()
    )


@lru_cache(maxsize=64)
def _is_plain(raw_keys: int) -> bool:
    """Whether a tensor with these dispatch keys is strided memory on a CPU or a GPU."""
    keys, named = torch._C.DispatchKeySet.from_raw_repr(raw_keys), torch._C.DispatchKey
    return bool(keys.has(named.CPU) or keys.has(named.CUDA)) and not keys.has(named.Functionalize)


class Adapter(PointerFramework):
    module = torch

    def __init__(self) -> None:
        self._cpu_context = Context("cpu")

    def type_of(self, array: Array) -> str:
        return _name_of(array.dtype)

    def adopt(self, host: Array, like: Array) -> Array:
        return torch.tensor(host.copy(), device=like.device)

    def usable(self, name: str, array: Array, type_name: str) -> Array:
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
        if like.is_cuda:
            device = like.get_device()
            return _gpu_context(device, torch.cuda.current_stream(device).cuda_stream)
        if not like.is_cpu:
            raise ValueError(f"Shoal runs on cpu and cuda tensors, not on {like.device}")
        return self._cpu_context

    def signature(self, array: Array) -> Hashable | None:
        if array.requires_grad or _is_intercepted():
            return None
        keys = torch._C._dispatch_keys(array).raw_repr()  # which also tell of conjugate and negative views
        if not _is_plain(keys):
            return None
        return keys, array.dtype, array.shape, array.stride(), array.get_device()

    address = staticmethod(torch.Tensor.data_ptr)

    def maker(self, result: Array) -> Callable[[], Array] | None:
        return partial(
            torch.empty_strided,
            tuple(result.shape),
            result.stride(),
            dtype=result.dtype,
            device=result.device,
        )

    def context_maker(self, like: Array) -> Callable[[], Context]:
        if not like.is_cuda:
            return super().context_maker(like)
        device, stream_of = like.get_device(), torch._C._cuda_getCurrentRawStream
        return lambda: _gpu_context(device, stream_of(device))

    def claim(self, array: Array) -> bool:
        if array.requires_grad:
            return False
        torch.autograd.graph.increment_version(array)  # so that autograd notices if it had saved these values
        return True

    def run(
        self,
        operation: str,
        options: Options,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        spare: Array,
    ) -> list[Array]:
        tensors = [given.array for given in inputs]
        is_recorded = torch.is_grad_enabled() and any(x.requires_grad for x in tensors)
        if not (
            is_recorded or tensors[0].is_meta or _is_intercepted() or any(map(has_own_dispatch, tensors))
        ):
            return super().run(operation, options, inputs, outputs, spare)
        if torch.jit.is_tracing():
            raise NotImplementedError("torch.jit.trace cannot follow Shoal's calls; use torch.export")
        return run_as_operator(operation, options, inputs, outputs)
