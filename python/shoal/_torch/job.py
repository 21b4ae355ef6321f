"""A call of the library apart from its tensors, in the terms that a PyTorch operator can take."""

import itertools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch

from shoal._frameworks.base import Array, Input, Output, Shape
from shoal._library import Options


def broadcast_batch(tensors: Sequence[Array], ranks: Sequence[int]) -> Shape:
    """Symbolic extents stay so. Raises RuntimeError if there is no such shape."""
    shapes = [tuple(x.shape[: x.ndim - rank]) for x, rank in zip(tensors, ranks, strict=True)]
    if len(shapes) == 1:
        return shapes[0]
    if all(type(extent) is int for shape in shapes for extent in shape):  # PyTorch's own way imports SymPy
        return tuple(torch.broadcast_tensors(*(torch.empty(s, device="meta") for s in shapes))[0].shape)
    return tuple(torch.broadcast_shapes(*shapes))


def with_batch(tensor: Array, rank: int, batch: Shape) -> Array:
    return tensor.expand((*batch, *tensor.shape[tensor.ndim - rank :]))


class Job(NamedTuple):
    """It holds for any batch dimensions: the shapes of `results` are what follows them."""

    operation: str
    options: Options
    names: Sequence[str]
    ranks: Sequence[int]
    results: Sequence[Output]

    @classmethod
    def of(cls, operation: str, options: Options, inputs: Sequence[Input], outputs: Sequence[Output]) -> Self:
        depth = max(given.array.ndim - given.rank for given in inputs)
        results = [Output(tuple(shape[depth:]), type_name) for shape, type_name in outputs]
        return cls(operation, options, [x.name for x in inputs], [x.rank for x in inputs], results)

    @classmethod
    def unpacked(cls, text: str, extents: Sequence[int]) -> Self:
        operation, options, names, ranks, results = json.loads(text)
        numbers = tuple(complex(*x) if isinstance(x, list) else x for x in options)
        remaining = iter(extents)
        outputs = [Output(tuple(itertools.islice(remaining, rank)), type_name) for rank, type_name in results]
        return cls(operation, numbers, names, ranks, outputs)

    def packed(self) -> tuple[str, list[int]]:
        """Extents stay out of the text, because they may be symbolic."""
        options = [[x.real, x.imag] if isinstance(x, complex) else x for x in self.options]
        results = [(len(shape), type_name) for shape, type_name in self.results]
        text = json.dumps([self.operation, options, self.names, self.ranks, results])
        return text, [extent for result in self.results for extent in result.shape]

    def outputs(self, batch: Shape) -> list[Output]:
        return [Output(batch + shape, type_name) for shape, type_name in self.results]

    def run(self, *tensors: Array) -> Any:
        return torch.ops.shoal.run.default(list(tensors), *self.packed())
