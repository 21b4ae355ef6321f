from collections.abc import Callable, Hashable
from functools import lru_cache, partial

import cupy

from shoal._frameworks.base import Array, Output, PointerFramework
from shoal._frameworks.numpy import has_whole_strides, name_of, strided_view
from shoal._library import Context, View


@lru_cache(maxsize=256)
def _context(device: int, stream: int) -> Context:
    held = {}

    def allocate(size: int) -> int | None:
        try:
            with cupy.cuda.Device(device):
                memory = cupy.cuda.alloc(size)
        except MemoryError:
            return None
        held[memory.ptr] = memory
        return int(memory.ptr)

    context = Context(f"cuda:{device}")
    context.call("set_stream", stream)
    context.use_allocator(allocate, held.pop)
    return context


class Adapter(PointerFramework):
    module = cupy

    def type_of(self, array: Array) -> str:
        return name_of(array.dtype)

    def adopt(self, host: Array, like: Array) -> Array:
        with like.device:
            return cupy.asarray(host)

    def usable(self, name: str, array: Array, type_name: str) -> Array:
        if array.dtype == type_name and array.data.ptr % array.itemsize == 0 and has_whole_strides(array):
            return array
        with array.device:
            return array.astype(type_name)

    def view(self, array: Array) -> View:
        return strided_view(array.data.ptr, array)

    def empty(self, output: Output, like: Array) -> Array:
        with like.device:
            return cupy.empty(*output)

    def context(self, like: Array) -> Context:
        return _context(like.device.id, cupy.cuda.get_current_stream(like.device.id).ptr)

    def signature(self, array: Array) -> Hashable | None:
        device = array.data.device_id
        return (
            (array.dtype, array.shape, array.strides, device)
            if device == cupy.cuda.runtime.getDevice()
            else None
        )

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def maker(self, result: Array) -> Callable[[], Array] | None:
        return partial(cupy.ndarray, result.shape, result.dtype) if result.flags.c_contiguous else None

    def context_maker(self, like: Array) -> Callable[[], Context]:
        device = like.device.id
        return lambda: _context(device, cupy.cuda.get_current_stream(device).ptr)
