"""The time that Shoal aims to stay under, in nanoseconds a matrix."""

import csv
import functools
import math
from pathlib import Path

from bench.problem import Problem

SAME_TARGETS = {"det": "lu_factor", "slogdet": "lu_factor", "lu_solve": "solve", "solve_triangular": "solve"}
REAL_TYPES = {"complex64": "float32", "complex128": "float64"}

# Up to each size, how many times as fast as a loop over OpenBLAS.
CPU_SPEEDUPS = {4: 10, 8: 5, 32: 3, 64: 1.5, math.inf: 0.95}


@functools.cache
def _h100_cells(operation: str, type_name: str) -> dict[int, float]:
    with Path(__file__).with_name("targets-h100.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if (row["operation"], row["type"]) == (operation, type_name)
        ]
    unlisted = _h100_cells(operation, REAL_TYPES[type_name]) if type_name in REAL_TYPES else {}
    return {n: 4 * unlisted[n] for n in unlisted.keys() & {3, 512}} | {
        int(row["n"]): float(row["target_ns"]) for row in rows
    }


def h100_target(problem: Problem) -> float:
    """A size between two listed ones may take 1.5 times their log-log interpolation."""
    cells, n = (
        _h100_cells(SAME_TARGETS.get(problem.operation, problem.operation), problem.type),
        max(problem.n, 3),
    )
    if n in cells or n > max(cells):
        return cells.get(n, math.nan)
    low, high = max(size for size in cells if size < n), min(size for size in cells if size > n)
    return 1.5 * cells[low] * math.pow(cells[high] / cells[low], math.log(n / low) / math.log(high / low))


def cpu_target(problem: Problem, times: dict[str, float]) -> float:
    """For one core and real types. Within 1.5 times a copy is enough, whatever the peers do."""
    if "OpenBLAS" not in times or problem.type in REAL_TYPES or problem.operation in SAME_TARGETS:
        return math.nan
    bounds = [times["OpenBLAS"] / next(ratio for size, ratio in CPU_SPEEDUPS.items() if problem.n <= size)]
    bounds += [time / 2 for name, time in times.items() if name.startswith("MKL") and problem.n <= 32]
    return max(min(bounds), 1.5 * times["copy"])
