"""The time that Shoal aims to stay under, in nanoseconds a matrix."""

import csv
import functools
import math
from pathlib import Path

from bench.problem import Problem

REAL_TYPES = {"complex64": "float32", "complex128": "float64"}


@functools.cache
def _h100_cells(operation: str, type_name: str) -> dict[int, float]:
    with Path(__file__).with_name("targets-h100.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if (row["operation"], row["type"]) == (operation, type_name)
        ]
    listed = {int(row["n"]): float(row["target_ns"]) for row in rows}
    real = _h100_cells(operation, REAL_TYPES[type_name]) if type_name in REAL_TYPES else {}
    within = range(min(listed), max(listed) + 1) if listed else range(0)
    return {n: 4 * target for n, target in real.items() if n not in within} | listed


def h100_target(problem: Problem) -> float:
    """A size between two listed ones may take 1.5 times their log-log interpolation."""
    cells, n = _h100_cells(problem.facts.gpu_targets_of or problem.operation, problem.type), max(problem.n, 3)
    if n in cells or n > max(cells, default=0):
        return cells.get(n, math.nan)
    low, high = max(size for size in cells if size < n), min(size for size in cells if size > n)
    return 1.5 * cells[low] * math.pow(cells[high] / cells[low], math.log(n / low) / math.log(high / low))


def cpu_target(problem: Problem, times: dict[str, float]) -> float:
    """For one core and real types. Within 1.5 times a copy is enough, whatever the peers do."""
    if "OpenBLAS" not in times or problem.type in REAL_TYPES:
        return math.nan
    bounds = [
        time / speedups[min(size for size in speedups if problem.n <= size)]
        for library, speedups in (problem.facts.cpu_speedups or {}).items()
        for name, time in times.items()
        if name.startswith(library) and problem.n <= max(speedups)
    ]
    return max(min(bounds), 1.5 * times["copy"]) if bounds else math.nan
