"""What is timed: one operation on one batch, and how its results are judged."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

import shoal
from bench.accuracy import Array, module_of
from bench.operations import OPERATIONS, Operation, Result, chunks

TYPES = ["float32", "float64", "complex64", "complex128"]
SMALLEST_BATCH = {"cpu": 16, "cuda": 132}  # an H100 has 132 multiprocessors


class Contender(NamedTuple):
    """`run` is timed, and returns when the work is complete. `prepare` comes before each run, untimed."""

    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None


def add_device_option(parser: argparse.ArgumentParser) -> None:
    default = "cuda" if len(shoal.devices()) > 1 else "cpu"
    parser.add_argument("--device", choices=["cpu", "cuda"], default=default, help="where")


def column_major(x: Array) -> Array:
    return x.mT.copy().mT if isinstance(x, np.ndarray) else x.mT.contiguous().mT


def sliced(x: Array) -> Array:
    """The even columns of an array twice as wide."""
    return module_of(x).stack([x, x], -1)[..., 0]


# A broadcast batch is one matrix, which `Problem.matrices` repeats.
LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "row-major": lambda x: x,
    "column-major": column_major,
    "sliced": sliced,
    "broadcast": lambda x: module_of(x).broadcast_to(x[:1], x.shape),
}


@dataclass
class Problem:
    operation: str
    type: str
    n: int
    batch: int
    right_hand_sides: int
    layout: str
    device: str
    method: str = "auto"  # eigh's
    rows: int | None = None  # of tall matrices

    @property
    def m(self) -> int:
        return self.rows or self.n

    @property
    def matrix_bytes(self) -> int:
        return self.m * self.n * np.dtype(self.type).itemsize

    @property
    def facts(self) -> Operation:
        return OPERATIONS[self.operation]

    @property
    def solves(self) -> bool:
        return "solutions" in self.facts.results

    @property
    def real_type(self) -> str:
        return str(np.finfo(self.type).dtype.name)

    @cached_property
    def module(self) -> Any:
        """NumPy holds the CPU's arrays and PyTorch the GPU's."""
        return np if self.device == "cpu" else __import__("torch")

    def empty(self, *shape: int, type_name: str = "") -> Array:
        dtype = getattr(self.module, type_name or self.type)
        return self.module.empty((self.batch, *shape), dtype=dtype, device=self.device)

    def _normal(self, columns: int) -> Array:
        x = self.empty(self.m, columns)
        if self.device != "cpu":
            return x.normal_()
        parts = x.view(x.real.dtype)
        np.random.default_rng(columns + (self.n << 32)).standard_normal(dtype=parts.dtype, out=parts)
        return x

    @cached_property
    def matrices(self) -> Array:
        drawn = self.facts.matrices(self._normal(self.n))
        if self.layout == "broadcast":
            drawn[1:] = drawn[0]
        return drawn

    @cached_property
    def inputs(self) -> list[Array]:
        first = self.facts.inputs(self.matrices)
        first[0] = LAYOUTS[self.layout](first[0])
        return first + ([self._normal(self.right_hand_sides)] if self.solves else [])

    def leading(self, count: int) -> Self:
        """The problem of at most this many of the matrices."""
        part = replace(self, batch=min(count, self.batch))
        part.matrices, part.inputs = self.matrices[:count], [x[:count] for x in self.inputs]
        return part

    def outputs(self) -> list[Array]:
        """Fresh arrays for Shoal's C function."""
        kinds: dict[Result, tuple[tuple[int, ...], str]] = {
            "matrix": ((self.m, self.n), self.type),
            "square": ((self.n, self.n), self.type),
            "transpose": ((self.n, self.m), self.type),
            "outer square": ((self.m, self.m), self.type),
            "solutions": ((self.n, self.right_hand_sides), self.type),
            "vector": ((self.n,), self.type),
            "real vector": ((self.n,), self.real_type),
            "pivots": ((self.n,), "int32"),
            "scalar": ((), self.type),
            "real scalar": ((), self.real_type),
            "residuals": ((self.right_hand_sides,), self.real_type),
            "rank": ((), "int32"),
            "info": ((), "int32"),
        }
        return [
            self.empty(*shape, type_name=name) for shape, name in map(kinds.__getitem__, self.facts.results)
        ]

    def waited(self, result: object = None) -> object:
        if self.device != "cpu":
            self.module.cuda.synchronize()
        return result

    def worst_ratio(self, results: Sequence[Array]) -> float:
        """Over every matrix. NaN if any ratio is."""
        arrays = [self.matrices, self.inputs[-1]] if self.solves else [self.matrices]
        arrays += [x for x, kind in zip(results, self.facts.results, strict=True) if kind != "info"]
        return float(np.max([float(self.facts.ratios(*part).max()) for part in chunks(*arrays)]))
