"""Two real workloads at full size: python -m bench.workloads [--scale 0.01].

Shoal takes each batch in one call, and every result is checked. PyTorch and JAX get a leading part of it.
Times are medians of the wall time to completion.
"""

import argparse
import math
import os
import sys
from functools import partial
from typing import Any

from bench import ours
from bench.accuracy import Array
from bench.frameworks import jax_peer, torch_peer
from bench.problem import Problem, add_device_option
from bench.timing import Peer, nanoseconds, peer_times, slow_peer_nanoseconds

# The operation, the rows, the columns and the batch.
WORKLOADS = {
    "ALS recommender": ("solve_positive", 100, 100, 480_189),
    "diffusion MRI": ("lstsq", 160, 7, 650_000),
}


def _torch_by_qr(linalg: Any, a: Array, b: Array) -> Array:
    q, r = linalg.qr(a)
    return linalg.solve_triangular(r, q.mT @ b, upper=True)


def _jax_by_qr(linalg: Any, a: Array, b: Array) -> Array:
    q, r = linalg.qr(a, mode="economic")
    return linalg.solve_triangular(r, q.mT @ b)


# With the batch that each starts from. JAX compiles for every size, so where it is fast it starts high.
PEERS: dict[str, dict[str, tuple[Peer, int]]] = {
    "solve_positive": {
        "PyTorch cholesky_ex, cholesky_solve": (torch_peer, 128),
        "PyTorch solve_ex": (partial(torch_peer, way=lambda linalg, a, b: linalg.solve_ex(a, b)), 128),
        "JAX cholesky, cho_solve": (jax_peer, 32_768),
        "JAX solve": (partial(jax_peer, way=lambda linalg, a, b: linalg.solve(a, b, assume_a="pos")), 32_768),
    },
    "lstsq": {
        "PyTorch lstsq": (torch_peer, 128),
        "PyTorch qr, solve_triangular": (partial(torch_peer, way=_torch_by_qr), 128),
        "JAX vmap of lstsq": (jax_peer, 128),
        "JAX qr, solve_triangular": (partial(jax_peer, way=_jax_by_qr), 4096),
    },
}


def measure(title: str, problem: Problem, repeats: int) -> bool:
    """Prints the times, and says whether Shoal's results are right."""
    print(f"{title}: {problem.operation} of {problem.batch:,} float32 systems of {problem.rows}×{problem.n}")
    outputs = problem.outputs()
    time = nanoseconds(problem, ours.through_c(problem, outputs), repeats)
    ratio = problem.worst_ratio(outputs)
    whole = f"{time * problem.batch / 1e6:.4g} ms in all, error ratio {ratio:.2g}"
    print(f"  {'Shoal':36}{time:12,.1f} ns a matrix, {whole}", flush=True)
    timers = {
        name: partial(slow_peer_nanoseconds, problem, peer, repeats, first)
        for name, (peer, first) in PEERS[problem.operation].items()
    }
    for name, taken in peer_times(problem, timers).items():
        print(f"  {name:36}{taken:12,.1f} ns a matrix, {taken / time:,.2f} times Shoal's", flush=True)
    return ratio < problem.facts.limit


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.workloads", description=__doc__)
    add_device_option(parser)
    parser.add_argument("--scale", type=float, help="of the batches: by default 1, and on the CPU 0.002")
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs counts")
    options = parser.parse_args()
    scale = (0.002 if options.device == "cpu" else 1) if options.scale is None else options.scale
    if not 0 < scale < math.inf or options.repeats < 1:
        parser.error("the scale and the repeats must be above 0")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    wrong = []
    for title, (operation, rows, n, batch) in WORKLOADS.items():
        count = math.ceil(scale * batch)
        problem = Problem(operation, "float32", n, count, 1, "row-major", options.device, rows=rows)
        if not measure(title, problem, options.repeats):
            wrong.append(title)
    if wrong:
        sys.exit(f"WRONG RESULTS: {wrong}")


if __name__ == "__main__":
    main()
