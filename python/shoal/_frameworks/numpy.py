import ctypes
from collections.abc import Callable
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from shoal._frameworks.base import Array, Output, PointerFramework
from shoal._library import Context, View, make_view

_HEADER_BYTES = object.__basicsize__
_word_at = ctypes.c_size_t.from_address


@lru_cache(maxsize=64)
def name_of(dtype: np.dtype[np.generic]) -> str:
    """NumPy takes microseconds to spell it."""
    return dtype.name


def strided_view(address: int, array: Array) -> View:
    size = array.itemsize
    return make_view(address, name_of(array.dtype), array.shape, [step // size for step in array.strides])


def has_whole_strides(array: Array) -> bool:
    """A field of a record array may not."""
    return array.flags.c_contiguous or not any(step % array.itemsize for step in array.strides)


class Adapter(PointerFramework):
    module = np

    def __init__(self) -> None:
        self._context = Context("cpu")

    def type_of(self, array: Array) -> str:
        return name_of(array.dtype)

    def adopt(self, host: Array, like: Array) -> Array:
        return host

    def usable(self, name: str, array: Array, type_name: str) -> Array:
        if type(array) is not np.ndarray and np.ma.is_masked(array):
            raise TypeError(f"{name} has masked entries; fill them first")
        array = np.asarray(array, type_name)
        return array if array.flags.aligned and has_whole_strides(array) else array.copy()

    def view(self, array: Array) -> View:
        return strided_view(self.address(array), array)

    def empty(self, output: Output, like: Array) -> Array:
        return np.empty(*output)

    def context(self, like: Array) -> Context:
        return self._context

    signature: Any = staticmethod(attrgetter("dtype", "shape", "strides"))

    def address(self, array: Array) -> int:
        """The field after the object's header, as in NumPy's PyArray_DATA. `ctypes` is far slower."""
        return _word_at(id(array) + _HEADER_BYTES).value

    def maker(self, result: Array) -> Callable[[], Array] | None:
        return partial(np.empty, result.shape, result.dtype) if result.flags.c_contiguous else None

    def claim(self, array: Array) -> bool:
        return bool(array.flags.writeable)
