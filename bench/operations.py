"""What the benchmark knows of each operation: its arguments, its test ratio and its targets."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import shoal
from bench import accuracy
from bench.accuracy import Array, module_of
from shoal._eigh import FULL_PRECISION, METHODS, TRIANGLES
from shoal._library import Options
from shoal._syrk import BOTH_TRIANGLES, NO_TRANSPOSE

Result = Literal["matrix", "solutions", "vector", "real vector", "pivots", "scalar", "real scalar", "info"]

# Up to each size, how many times as fast as a peer on one core.
Speedups = dict[float, float]
FACTORING: Speedups = {4: 10, 8: 5, 32: 3, 64: 1.5, math.inf: 0.95}
ITERATING: Speedups = {4: 20, 8: 8, 32: 4, 64: 2, math.inf: 0.95}
TWICE: Speedups = {32: 2}


class Operation(NamedTuple):
    results: tuple[Result, ...]  # of the C function
    ratios: Callable[..., Array]  # of the matrices, any right-hand sides, and the results but `info`
    matrices: Callable[[Array], Array] = lambda a: a  # from random normal ones
    inputs: Callable[[Array], list[Array]] = lambda a: [a]  # from the matrices
    options: Callable[[str], Options] = lambda method: ()
    limit: float = accuracy.LIMIT
    gpu_targets_of: str | None = None  # another operation, whose targets this one shares
    cpu_speedups: dict[str, Speedups] | None = None
    has_slow_peers: bool = False


def _regular(a: Array) -> Array:
    """Among millions of small matrices a few have a zero pivot, and so no solution to check."""
    a[shoal.lu_factor(a, return_info=True)[1] != 0] += module_of(a).eye(a.shape[-1], device=a.device)
    return a


def _triangular(a: Array) -> Array:
    """U factors: a random triangle's solutions would overflow."""
    return module_of(a).triu(shoal.lu_factor(_regular(a))[0])


def _hermitian(a: Array) -> Array:
    a += a.mT.conj() + 0  # a copy, since the two overlap
    return a


def _eigh_options(method: str) -> Options:
    return (TRIANGLES["L"], METHODS[method], *FULL_PRECISION)


# Half of a factorisation is right if some other half completes it, so Shoal's own can serve.


def _geqrf_ratios(a: Array, h: Array, tau: Array) -> Array:
    return accuracy.qr_ratios(a, shoal.orgqr(h, tau), module_of(h).triu(h))


def _orgqr_ratios(a: Array, q: Array) -> Array:
    return accuracy.qr_ratios(a, q, module_of(a).triu(shoal.geqrf(a)[0]))


def _eigvalsh_ratios(a: Array, values: Array) -> Array:
    return accuracy.eigh_ratios(a, values, shoal.eigh(a).eigenvectors)


_lu = Operation((), accuracy.solve_ratio, _regular, cpu_speedups={"OpenBLAS": FACTORING, "MKL": TWICE})
_det = _lu._replace(gpu_targets_of="lu_factor", cpu_speedups=None)
_solve = _lu._replace(results=("solutions", "info"))
_substitution = _solve._replace(gpu_targets_of="solve", cpu_speedups=None)
_qr = Operation(
    ("matrix", "matrix", "info"), accuracy.qr_ratios, cpu_speedups=_lu.cpu_speedups, has_slow_peers=True
)
_eigh = Operation(
    ("real vector", "matrix", "info"),
    accuracy.eigh_ratios,
    _hermitian,
    options=_eigh_options,
    limit=accuracy.EIGH_LIMIT,
    cpu_speedups={"OpenBLAS": ITERATING, "MKL": TWICE},
    has_slow_peers=True,
)

OPERATIONS = {
    "lu_factor": _lu._replace(results=("matrix", "pivots", "info"), ratios=accuracy.lu_ratio),
    "solve": _solve,
    "inv": _lu._replace(results=("matrix", "info"), ratios=accuracy.inverse_ratio),
    "det": _det._replace(results=("scalar", "info"), ratios=accuracy.det_ratio),
    "slogdet": _det._replace(results=("scalar", "real scalar", "info"), ratios=accuracy.slogdet_ratio),
    "lu_solve": _substitution._replace(inputs=lambda a: [*shoal.lu_factor(a)], options=lambda method: (0,)),
    "solve_triangular": _substitution._replace(matrices=_triangular, options=lambda method: (0, 0, 0)),
    "geqrf": _qr._replace(results=("matrix", "vector", "info"), ratios=_geqrf_ratios),
    "orgqr": Operation(
        ("matrix", "info"),
        _orgqr_ratios,
        inputs=lambda a: [*shoal.geqrf(a)],
        gpu_targets_of="geqrf",
        has_slow_peers=True,
    ),
    "qr": _qr,
    "eigh": _eigh,
    "eigvalsh": _eigh._replace(results=("real vector", "info"), ratios=_eigvalsh_ratios, cpu_speedups=None),
    "syrk": Operation(
        ("matrix",),
        accuracy.syrk_ratio,
        options=lambda method: (BOTH_TRIANGLES, NO_TRANSPOSE, 1, 0),
        cpu_speedups={"OpenBLAS": TWICE},
        has_slow_peers=True,
    ),
}
