"""Real workloads, and the other ways in which a framework's users do them."""

import math
from functools import partial
from typing import Any

from bench.accuracy import Array
from bench.frameworks import jax_peer, torch_peer
from bench.problem import Problem
from bench.timing import Peer

# The operation, the type, the rows, the columns and the batch.
WORKLOADS = {
    "guided filter": ("solve", "float32", 3, 3, 1_000_000),
    "Kalman tracking": ("inv", "float32", 4, 4, 1_000_000),
    "point-cloud normals": ("eigh", "float32", 3, 3, 650_000),
    "material point method": ("svd", "float32", 3, 3, 65_536),
    "MIMO channel products": ("syrk", "complex64", 8, 8, 229_376),
    "MIMO equaliser": ("solve_positive", "complex64", 8, 8, 229_376),
    "neural wave functions": ("slogdet", "float32", 24, 24, 65_536),
    "stiff chemistry, factors": ("lu_factor", "float64", 54, 54, 4096),
    "stiff chemistry, solves": ("lu_solve", "float64", 89, 89, 4096),
    "robot dynamics": ("solve_positive", "float32", 48, 48, 8192),
    "ensemble weather filter": ("eigh", "float32", 64, 64, 16_384),
    "ALS recommender": ("solve_positive", "float32", 100, 100, 480_189),
    "diffusion MRI": ("lstsq", "float32", 160, 7, 650_000),
    "low-rank compression": ("qr", "float32", 256, 32, 10_000),
    "Shampoo": ("eigh", "float32", 512, 512, 100),
    "SOAP": ("qr", "float32", 1024, 1024, 32),
}


def problems(device: str, most_bytes: float = math.inf) -> dict[str, Problem]:
    """Each with as much of its batch as fits."""
    whole = {
        title: Problem(operation, type_name, n, batch, 1, "row-major", device, rows=rows)
        for title, (operation, type_name, rows, n, batch) in WORKLOADS.items()
    }
    for problem in whole.values():
        problem.batch = math.ceil(min(problem.batch, most_bytes / problem.matrix_bytes))
    return whole


def _torch_by_qr(linalg: Any, a: Array, b: Array) -> Array:
    q, r = linalg.qr(a)
    return linalg.solve_triangular(r, q.mT @ b, upper=True)


def _jax_by_qr(linalg: Any, a: Array, b: Array) -> Array:
    q, r = linalg.qr(a, mode="economic")
    return linalg.solve_triangular(r, q.mT @ b)


OTHER_WAYS: dict[str, dict[str, Peer]] = {
    "solve_positive": {
        "PyTorch solve_ex": partial(torch_peer, way=lambda linalg, a, b: linalg.solve_ex(a, b)),
        "JAX solve": partial(jax_peer, way=lambda linalg, a, b: linalg.solve(a, b, assume_a="pos")),
    },
    "lstsq": {
        "PyTorch by QR": partial(torch_peer, way=_torch_by_qr),
        "JAX by QR": partial(jax_peer, way=_jax_by_qr),
    },
}
