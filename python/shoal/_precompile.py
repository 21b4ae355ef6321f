"""Compiling ahead of time."""

from collections.abc import Callable, Sequence

from numpy.typing import DTypeLike

from shoal._frameworks.shapes import placeholder
from shoal._library import Context


def precompile(
    function: Callable[..., object],
    *shapes: Sequence[int],
    dtype: DTypeLike = "float32",
    device: str = "cuda",
    **options: object,
) -> None:
    """Compiles the kernels that `function(*arrays, **options)` needs on a GPU, and runs none of them.

    `function` is one of Shoal's, or calls several. Its arrays are row-major, with these shapes, and take no
    memory. The kernels go to the disk cache, for later processes too. Threads may compile at once.
    """
    context = Context(device)
    context.call("set_compile_only", 1)
    function(*(placeholder(tuple(shape), dtype, context) for shape in shapes), **options)
