"""What the benchmark knows of each operation: its arguments, its test ratio and its targets."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import shoal
from bench import accuracy
from bench.accuracy import Array, module_of
from shoal._eigh import FULL_PRECISION, METHODS, TRIANGLES
from shoal._library import Options
from shoal._svd import DEFAULT_RCOND
from shoal._syrk import BOTH_TRIANGLES, NO_TRANSPOSE

Result = Literal[
    "matrix",
    "square",
    "transpose",
    "outer square",
    "solutions",
    "vector",
    "real vector",
    "pivots",
    "scalar",
    "real scalar",
    "residuals",
    "rank",
    "info",
]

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
    by_svd: bool = False


def chunks(*arrays: Array) -> Iterator[list[Array]]:
    """Parts of a batch that are small enough to make several copies of."""
    entries = 1 << (18 if str(arrays[0].device) == "cpu" else 24)
    step = max(entries // math.prod(arrays[0].shape[1:]), 1)
    return ([x[first : first + step] for x in arrays] for first in range(0, len(arrays[0]), step))


def _regular(a: Array) -> Array:
    """Among millions of small matrices a few have a zero pivot, and so no solution to check."""
    a[shoal.lu_factor(a, return_info=True)[1] != 0] += module_of(a).eye(*a.shape[-2:], device=a.device)
    return a


def _triangular(a: Array) -> Array:
    """U factors: a random triangle's solutions would overflow."""
    return module_of(a).triu(shoal.lu_factor(_regular(a))[0])


def _hermitian(a: Array) -> Array:
    a += a.mT.conj() + 0  # a copy, since the two overlap
    return a


def _positive(a: Array) -> Array:
    """In place, since the batch may fill much of the memory."""
    shift = a.shape[-1] * module_of(a).eye(a.shape[-1], dtype=a.dtype, device=a.device)
    for (part,) in chunks(a):
        part[...] = _hermitian(part @ part.mT.conj()) + shift
    return a


def _lower(method: str) -> Options:
    return (TRIANGLES["L"],)


def _eigh_options(method: str) -> Options:
    return (TRIANGLES["L"], METHODS[method], *FULL_PRECISION)


# Half of a factorisation is right if some other half completes it, so Shoal's own can serve.


def _geqrf_ratios(a: Array, h: Array, tau: Array) -> Array:
    return accuracy.qr_ratios(a, shoal.orgqr(h, tau), module_of(h).triu(h[:, : h.shape[-1]]))


def _orgqr_ratios(a: Array, q: Array) -> Array:
    return accuracy.qr_ratios(a, q, module_of(a).triu(shoal.geqrf(a)[0][:, : a.shape[-1]]))


def _eigvalsh_ratios(a: Array, values: Array) -> Array:
    return accuracy.eigh_ratios(a, values, shoal.eigh(a).eigenvectors)


def _svdvals_ratios(a: Array, values: Array) -> Array:
    u, _, vh = shoal.svd(a, full_matrices=False)
    return accuracy.svd_ratios(a, u, values, vh)


def _lstsq_ratios(a: Array, b: Array, x: Array, residuals: Array, rank: Array, values: Array) -> Array:
    """Rounding may put a value that is at the cutoff on either side of it."""
    xp = module_of(a)
    cutoff = max(a.shape[-2:]) * float(xp.finfo(values.dtype).eps) * values[:, :1]
    counted = ((values > 1.01 * cutoff).sum(-1) <= rank) & (rank <= (values > 0.99 * cutoff).sum(-1))
    ratios = xp.vstack([accuracy.lstsq_ratios(a, b, x, residuals), _svdvals_ratios(a, values)])
    return xp.where(counted, ratios, math.inf)


_lu = Operation((), accuracy.solve_ratio, _regular, cpu_speedups={"OpenBLAS": FACTORING, "MKL": TWICE})
_det = _lu._replace(gpu_targets_of="lu_factor", cpu_speedups=None)
_solve = _lu._replace(results=("solutions", "info"))
_substitution = _solve._replace(gpu_targets_of="solve", cpu_speedups=None)
_qr = Operation(
    ("matrix", "square", "info"), accuracy.qr_ratios, cpu_speedups=_lu.cpu_speedups, has_slow_peers=True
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
_solve_positive = _solve._replace(
    matrices=_positive, options=_lower, gpu_targets_of="solve", has_slow_peers=True
)
_svd = Operation(
    ("matrix", "real vector", "square", "info"),
    accuracy.svd_ratios,
    limit=accuracy.EIGH_LIMIT,
    has_slow_peers=True,
    by_svd=True,
)
_truncated_svd = _svd._replace(options=lambda method: (DEFAULT_RCOND,))

OPERATIONS = {
    "lu_factor": _lu._replace(results=("matrix", "pivots", "info"), ratios=accuracy.lu_ratio),
    "solve": _solve,
    "inv": _lu._replace(results=("matrix", "info"), ratios=accuracy.inverse_ratio),
    "det": _det._replace(results=("scalar", "info"), ratios=accuracy.det_ratio),
    "slogdet": _det._replace(results=("scalar", "real scalar", "info"), ratios=accuracy.slogdet_ratio),
    "lu_solve": _substitution._replace(inputs=lambda a: [*shoal.lu_factor(a)], options=lambda method: (0,)),
    "solve_triangular": _substitution._replace(matrices=_triangular, options=lambda method: (0, 0, 0)),
    "cholesky": _lu._replace(
        results=("matrix", "info"), ratios=accuracy.cholesky_ratio, matrices=_positive, options=_lower
    ),
    "cho_solve": _solve_positive._replace(inputs=lambda a: [shoal.cholesky(a)], cpu_speedups=None),
    "solve_positive": _solve_positive,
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
    "svd": _svd._replace(cpu_speedups=_eigh.cpu_speedups),
    "svdvals": _svd._replace(results=("real vector", "info"), ratios=_svdvals_ratios),
    "pinv": _truncated_svd._replace(results=("transpose", "info"), ratios=accuracy.pinv_ratios),
    "lstsq": _truncated_svd._replace(
        results=("solutions", "residuals", "rank", "real vector", "info"), ratios=_lstsq_ratios
    ),
    "syrk": Operation(
        ("outer square",),
        accuracy.syrk_ratio,
        options=lambda method: (BOTH_TRIANGLES, NO_TRANSPOSE, 1, 0),
        cpu_speedups={"OpenBLAS": TWICE},
        has_slow_peers=True,
    ),
}
