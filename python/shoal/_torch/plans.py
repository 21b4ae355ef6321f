"""What each aten operator asks of Shoal, and how PyTorch lays out its results.

A planner takes the operator's arguments. It gives None, or raises RuntimeError, for a call that PyTorch must
run or refuse itself. It sees only matrices of one floating type that are not empty.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch

from shoal._eigh import FULL_PRECISION, METHODS, TRIANGLES
from shoal._frameworks.base import Array, Shape
from shoal._library import Options
from shoal._syrk import CONJUGATE_TRANSPOSE, NO_TRANSPOSE, TRANSPOSE
from shoal._torch.job import broadcast_batch, with_batch

SVD_DRIVERS = ("gelsd", "gelss")
WIDEST_FASTER_THAN_QR = 8  # Shoal's least squares take an SVD


class Layout(NamedTuple):
    shape: Shape
    strides: Shape
    dtype: Any


class Plan(NamedTuple):
    operation: str
    options: Options
    results: Sequence[Layout]  # Shoal writes those that are not empty, and then `info`
    places: Sequence[int] = (0,)  # of Shoal's inputs among the arguments
    views: Mapping[int, Callable[[Array], Array]] = {}  # for some of Shoal's arrays, by position
    returns_info: bool = False
    waits: bool = False  # whether PyTorch's own kernel looks at `info`
    allows_singular: bool = False
    finish: Callable[..., Any] | None = None  # makes the operator's results, or None, of Shoal's

    def batch(self, args: Sequence[Any]) -> Any:
        """A result's batch dimensions: those of the first input, or of the solution that it broadcasts to."""
        is_broadcast = self.operation in ("lu_solve", "solve_triangular", "cho_solve")
        return torch.Size((self.results[0] if is_broadcast else args[0]).shape[:-2])


def _rows(shape: Sequence[int], dtype: Any) -> Layout:
    return Layout(tuple(shape), torch.empty(shape, device="meta").stride(), dtype)


def _columns(shape: Sequence[int], dtype: Any) -> Layout:
    if len(shape) < 2:
        return _rows(shape, dtype)
    return Layout(tuple(shape), (*_rows(shape, dtype).strides[:-2], 1, shape[-2]), dtype)


def _nothing(dtype: Any) -> Layout:
    return _rows((0,), dtype)


def _diagonal(a: Array, dtype: Any) -> Layout:
    return _rows((*a.shape[:-2], min(a.shape[-2:])), dtype)


def _is_square(a: Array) -> bool:
    return bool(a.shape[-2] == a.shape[-1])


def _transposed(x: Array) -> Array:
    return x.mT


def _as_column(x: Array) -> Array:
    return x[..., None]


def _are_vectors(a: Array, b: Array) -> bool:
    return bool(b.ndim == 1 or b.shape == a.shape[:-1])


def _solution_shape(a: Array, b: Array, left: bool) -> Shape | None:
    if not _is_square(a) or b.ndim < 2 or b.shape[-2 if left else -1] != a.shape[-1]:
        return None
    return (*broadcast_batch([a, b], [2, 2]), *b.shape[-2:])


def _raising(planner: Callable[..., Plan | None]) -> Callable[..., Plan | None]:
    """For the form of an `_ex` operator that checks `info` and does not return it."""

    def raising(*args: Any, **kwargs: Any) -> Plan | None:
        plan = planner(*args, **kwargs, check_errors=True)
        return plan and plan._replace(returns_info=False)

    return raising


def lu_factor(a: Array, *, pivot: bool = True, check_errors: bool = False) -> Plan | None:
    results = [_columns(a.shape, a.dtype), _diagonal(a, torch.int32)]
    plan = Plan("lu_factor", (), results, returns_info=True, waits=check_errors)
    return plan._replace(allows_singular=not check_errors) if pivot else None


def determinant(operation: str, a: Array) -> Plan | None:
    types = [a.dtype] if operation == "det" else [a.dtype, a.dtype.to_real()]
    results = [_rows(a.shape[:-2], dtype) for dtype in types]
    return Plan(operation, (), results, allows_singular=True) if _is_square(a) else None


def inv(a: Array, *, check_errors: bool = False) -> Plan | None:
    plan = Plan("inv", (), [_columns(a.shape, a.dtype)], returns_info=True, waits=check_errors)
    return plan if _is_square(a) else None


def solve(a: Array, b: Array, *, left: bool = True, check_errors: bool = False) -> Plan | None:
    vectors = _are_vectors(a, b)
    shape = _solution_shape(a, _as_column(b) if vectors else b, left)
    if shape is None or shape[:-2] != a.shape[:-2] or (vectors and not left):
        return None  # PyTorch factors a shared matrix once, and both of its steps come back to Shoal
    if left:
        x = _columns(shape[:-1] if vectors else shape, a.dtype)
        views = {1: _as_column, 2: _as_column} if vectors else {}
    else:
        x, views = _rows(shape, a.dtype), dict.fromkeys(range(3), _transposed)
    return Plan("solve", (), [x], (0, 1), views, returns_info=True, waits=check_errors)


def lu_solve(lu: Array, pivots: Array, b: Array, *, left: bool = True, adjoint: bool = False) -> Plan | None:
    shape = _solution_shape(lu, b, left)
    if shape is None or pivots.dtype != torch.int32 or pivots.shape != lu.shape[:-1]:
        return None
    if left:
        options = (CONJUGATE_TRANSPOSE if adjoint else NO_TRANSPOSE,)
        return Plan("lu_solve", options, [_columns(shape, b.dtype)], (0, 1, 2))
    if adjoint and lu.is_complex():  # Shoal has no solve with the conjugate alone
        return None
    options, views = (NO_TRANSPOSE if adjoint else TRANSPOSE,), {2: _transposed, 3: _transposed}
    return Plan("lu_solve", options, [_rows(shape, b.dtype)], (0, 1, 2), views)


def solve_triangular(
    a: Array, b: Array, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Plan | None:
    shape = _solution_shape(a, b, left)
    if shape is None:
        return None
    options = (int(not upper), NO_TRANSPOSE if left else TRANSPOSE, int(unitriangular))
    views = {} if left else {1: _transposed, 2: _transposed}
    is_adjoint = a.is_conj() and with_batch(a, 2, shape[:-2]).mT.is_contiguous()
    return Plan(
        "solve_triangular", options, [(_rows if is_adjoint else _columns)(shape, b.dtype)], (0, 1), views
    )


def cholesky(a: Array, *, upper: bool = False, check_errors: bool = False) -> Plan | None:
    results = [_columns(a.shape, a.dtype)]
    plan = Plan("cholesky", (int(not upper),), results, returns_info=True, waits=check_errors)
    return plan if _is_square(a) else None


def cholesky_solve(b: Array, factor: Array, upper: bool = False) -> Plan | None:
    shape = _solution_shape(factor, b, True) if factor.ndim >= 2 else None
    return None if shape is None else Plan("cho_solve", (int(not upper),), [_columns(shape, b.dtype)], (1, 0))


def geqrf(a: Array) -> Plan:
    return Plan("geqrf", (), [_columns(a.shape, a.dtype), _diagonal(a, a.dtype)])


def householder_product(h: Array, tau: Array) -> Plan | None:
    if (
        tau.ndim != h.ndim - 1
        or tau.shape[:-1] != h.shape[:-2]
        or not tau.shape[-1] <= h.shape[-1] <= h.shape[-2]
    ):
        return None
    return Plan("orgqr", (), [_columns(h.shape, h.dtype)], (0, 1))


def qr(a: Array, mode: str = "reduced") -> Plan | None:
    *batch, m, n = a.shape
    inner = m if mode == "complete" else min(m, n)
    q, r = _columns((*batch, m, inner), a.dtype), _columns((*batch, inner, n), a.dtype)
    if mode == "r":
        return Plan("qr_r", (), [_nothing(a.dtype), r])
    return Plan("qr", (), [q, r]) if mode in ("reduced", "complete") else None


def eigh(a: Array, triangle: str = "L", compute_v: bool = True) -> Plan | None:
    if not _is_square(a) or triangle not in TRIANGLES:
        return None
    results = [
        _diagonal(a, a.dtype.to_real()),
        _columns(a.shape, a.dtype) if compute_v else _nothing(a.dtype),
    ]
    options = (TRIANGLES[triangle], METHODS["auto"], *FULL_PRECISION)
    return Plan("eigh" if compute_v else "eigvalsh", options, results, waits=True)


def svd(a: Array, full: bool = False, compute_uv: bool = True, *, driver: str | None = None) -> Plan | None:
    if driver is not None:
        return None
    *batch, m, n = a.shape
    values, k = _diagonal(a, a.dtype.to_real()), min(m, n)
    if not compute_uv:
        return Plan("svdvals", (), [_nothing(a.dtype), values, _nothing(a.dtype)], waits=True)
    u = _columns((*batch, m, m if full else k), a.dtype)
    vh = (_rows if a.is_cuda else _columns)((*batch, n if full else k, n), a.dtype)  # cuSOLVER gives V
    return Plan("svd", (), [u, values, vh], waits=True)


def _default_cutoff(a: Array) -> float:
    return float(torch.finfo(a.dtype).eps * max(a.shape[-2:]))


def pinv(a: Array, *, atol: Array = None, rtol: Array = None, hermitian: bool = False) -> Plan | None:
    if hermitian or atol is not None or rtol is not None:
        return None  # PyTorch's own steps start with an SVD or eigh, which comes back to Shoal
    return Plan("pinv", (_default_cutoff(a),), [_rows(a.mT.shape, a.dtype)], waits=True)


def _fit(driver: str, is_tall: bool, x: Array, residuals: Array, rank: Array, values: Array) -> Any:
    """What each of LAPACK's drivers reports. Those without an SVD agree with Shoal only at full rank."""
    by_svd, is_full = driver in SVD_DRIVERS, int(rank.min()) == values.shape[-1]
    if not (is_full or by_svd):
        return None
    return (
        x,
        residuals if is_tall and is_full and driver != "gelsy" else values.new_empty(0),
        rank.new_empty(0, dtype=torch.int64) if driver == "gels" else rank.long(),
        values if by_svd else values.new_empty(0),
    )


def lstsq(a: Array, b: Array, rcond: float | None = None, *, driver: str | None = None) -> Plan | None:
    drivers = ("gels",) if a.is_cuda else ("gelsy", "gels", *SVD_DRIVERS)
    driver, vectors = driver or drivers[0], _are_vectors(a, b)
    cutoff = _default_cutoff(a) if rcond is None else rcond
    if (
        driver not in drivers
        or (_as_column(b) if vectors else b).shape[:-1] != a.shape[:-1]
        or not 0 <= cutoff < 1
    ):
        return None
    *batch, m, n = a.shape
    if driver not in SVD_DRIVERS and min(m, n) > WIDEST_FASTER_THAN_QR:
        return None
    real, sides = a.dtype.to_real(), () if vectors else b.shape[-1:]
    buffer = (_rows if vectors else _columns)((*batch, max(m, n), *sides), a.dtype)  # LAPACK's, for B and X
    x = buffer._replace(shape=(*batch, n, *sides))
    results = [x, _rows((*batch, *(sides or [1])), real), _rows(batch, torch.int32), _diagonal(a, real)]
    views = {1: _as_column, 2: _as_column} if vectors else {}
    return Plan("lstsq", (cutoff,), results, (0, 1), views, waits=True, finish=partial(_fit, driver, m > n))


# By operator and overload. PyTorch's lu, and its det, slogdet and solve with factors, call these.
KERNELS: dict[str, Callable[..., Plan | None]] = {
    **dict.fromkeys(["linalg_lu_factor_ex", "linalg_lu_factor_ex.out"], lu_factor),
    **dict.fromkeys(["linalg_lu_solve", "linalg_lu_solve.out"], lu_solve),
    **dict.fromkeys(["linalg_inv_ex", "linalg_inv_ex.inverse"], inv),
    **dict.fromkeys(["linalg_solve_triangular", "linalg_solve_triangular.out"], solve_triangular),
    **dict.fromkeys(["linalg_cholesky_ex", "linalg_cholesky_ex.L"], cholesky),
    **dict.fromkeys(["cholesky_solve", "_cholesky_solve_helper"], cholesky_solve),
    **dict.fromkeys(["geqrf", "geqrf.a"], geqrf),
    **dict.fromkeys(["linalg_householder_product", "linalg_householder_product.out"], householder_product),
    **dict.fromkeys(["linalg_qr", "linalg_qr.out"], qr),
    **dict.fromkeys(["_linalg_eigh", "_linalg_eigh.eigenvalues"], eigh),
    **dict.fromkeys(["_linalg_svd", "_linalg_svd.U"], svd),
    "linalg_pinv.atol_rtol_tensor": pinv,
    "linalg_lstsq": lstsq,
}

# These have no derivatives of their own, but are made of operators that do. When no derivative is needed,
# one kernel does the work, and keeps no factors.
COMPOSITES: dict[str, Callable[..., Plan | None]] = {
    "linalg_det": partial(determinant, "det"),
    "linalg_slogdet": partial(determinant, "slogdet"),
    "linalg_solve_ex": solve,
    "linalg_solve": _raising(solve),
    "linalg_inv": _raising(inv),
    "linalg_lu_factor": _raising(lu_factor),
    "linalg_cholesky": _raising(cholesky),
}
