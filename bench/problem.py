"""What is timed: one operation on one batch, and how its results are judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import shoal
from bench import accuracy
from bench.accuracy import Array

OPERATIONS = ["lu_factor", "solve", "inv", "det", "slogdet", "lu_solve", "solve_triangular"]
TYPES = ["float32", "float64", "complex64", "complex128"]


class Contender(NamedTuple):
    """`run` is timed, and returns when the work is complete. `prepare` comes before each run, untimed."""

    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None


def column_major(x: Array) -> Array:
    return x.mT.copy().mT if isinstance(x, np.ndarray) else x.mT.contiguous().mT


@dataclass
class Problem:
    operation: str
    type: str
    n: int
    batch: int
    right_hand_sides: int
    layout: str
    device: str

    @cached_property
    def module(self) -> Any:
        """NumPy holds the CPU's arrays and PyTorch the GPU's."""
        return np if self.device == "cpu" else __import__("torch")

    def empty(self, *shape: int, type_name: str = "") -> Array:
        dtype = getattr(self.module, type_name or self.type)
        return self.module.empty((self.batch, *shape), dtype=dtype, device=self.device)

    def _normal(self, columns: int) -> Array:
        x = self.empty(self.n, columns)
        if self.device != "cpu":
            return x.normal_()
        parts = x.view(x.real.dtype)
        np.random.default_rng(columns + (self.n << 32)).standard_normal(dtype=parts.dtype, out=parts)
        return x

    @cached_property
    def matrices(self) -> Array:
        """Random normal matrices, or their U factors: a random triangle's solutions would overflow."""
        a = self._normal(self.n)
        # Among millions of small matrices a few have a zero pivot, and so no solution to check.
        a[shoal.lu_factor(a, return_info=True)[1] != 0] += self.module.eye(self.n, device=self.device)
        return self.module.triu(shoal.lu_factor(a)[0]) if self.operation == "solve_triangular" else a

    @cached_property
    def inputs(self) -> list[Array]:
        first = [*shoal.lu_factor(self.matrices)] if self.operation == "lu_solve" else [self.matrices]
        if self.layout == "column-major":
            first[0] = column_major(first[0])
        return first + ([self._normal(self.right_hand_sides)] if "solve" in self.operation else [])

    def outputs(self) -> list[Array]:
        """Fresh arrays for Shoal's C function, `info` last."""
        if self.operation == "lu_factor":
            results = [self.empty(self.n, self.n), self.empty(self.n, type_name="int32")]
        elif self.operation == "slogdet":
            results = [self.empty(), self.empty(type_name=np.finfo(self.type).dtype.name)]
        elif self.operation == "det":
            results = [self.empty()]
        else:
            results = [self.empty(*self.inputs[-1].shape[1:])]
        return [*results, self.empty(type_name="int32")]

    def waited(self, result: object = None) -> object:
        if self.device != "cpu":
            self.module.cuda.synchronize()
        return result

    def worst_ratio(self, results: Sequence[Array]) -> float:
        """Over every matrix. NaN if any ratio is."""
        step = max((1 << (18 if self.device == "cpu" else 24)) // self.n**2, 1)
        parts = [slice(first, first + step) for first in range(0, self.batch, step)]
        return float(np.max([float(self._ratios(part, [x[part] for x in results]).max()) for part in parts]))

    def _ratios(self, part: slice, results: Sequence[Array]) -> Array:
        a = self.matrices[part]
        if self.operation == "lu_factor":
            return accuracy.lu_ratio(a, results[0], results[1])
        if self.operation == "inv":
            return accuracy.inverse_ratio(a, results[0])
        if self.operation == "slogdet":
            return accuracy.slogdet_ratio(a, results[0], results[1])
        if self.operation == "det":
            return accuracy.det_ratio(a, results[0])
        return accuracy.solve_ratio(a, self.inputs[-1][part], results[0])
