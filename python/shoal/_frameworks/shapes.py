"""Arrays with a shape and no memory. Calls on them only compile a GPU's kernels."""

import math
import mmap
from typing import Any

import numpy as np

from shoal._frameworks import numpy
from shoal._frameworks.base import Array, Output, Shape
from shoal._library import Context

MAP_NORESERVE = 0x4000  # Linux's, which mmap names only from Python 3.13


class Placeholder(np.ndarray[Any, Any]):
    context: Context

    def __array_finalize__(self, source: Any) -> None:
        self.context = getattr(source, "context", None)  # type: ignore[assignment]


def placeholder(shape: Shape, dtype: Any, context: Context) -> Placeholder:
    """Its pages read as zeros, and take memory only if they are written."""
    size = max(math.prod(shape), 1) * np.dtype(dtype).itemsize
    array = Placeholder(shape, dtype, mmap.mmap(-1, size, mmap.MAP_PRIVATE | MAP_NORESERVE))
    array.context = context
    return array


class Adapter(numpy.Adapter):
    def adopt(self, host: Array, like: Array) -> Array:
        return placeholder(host.shape, host.dtype, like.context)

    def usable(self, name: str, array: Array, type_name: str) -> Array:
        return array if array.dtype == type_name else placeholder(array.shape, type_name, array.context)

    def empty(self, output: Output, like: Array) -> Array:
        return placeholder(*output, like.context)

    def context(self, like: Array) -> Context:
        context: Context = like.context
        return context
