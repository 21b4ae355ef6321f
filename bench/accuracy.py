"""LAPACK's test ratios, for each matrix of a NumPy or PyTorch batch. A result passes if `ratio < LIMIT`,
or for eigenvalues and singular values `ratio < EIGH_LIMIT`. Several ratios are stacked in a first dimension.

Residuals are formed in the next higher precision, whose range is wide enough that they cannot overflow.
PyTorch has nothing above float64.
"""

import math
import sys
from typing import Any

import numpy as np

Array = Any
LIMIT = 30
EIGH_LIMIT = 50


def module_of(x: Array) -> Any:
    return np if isinstance(x, np.ndarray) else sys.modules["torch"]


def _eps(x: Array) -> float:
    return float(module_of(x).finfo(x.dtype).eps) / 2


def precise(x: Array) -> Array:
    if isinstance(x, np.ndarray):
        higher = np.float64 if np.finfo(x.dtype).bits == 32 else np.longdouble
        return x.astype(np.result_type(x.dtype, higher))
    return x.cdouble() if x.is_complex() else x.double()


def _split(x: Array, axis: int, bits: int) -> tuple[Array, Array, Array]:
    """x = scale (high + low), with one power of two along the axis. `high` has `bits` binary places."""
    largest = np.maximum(abs(x.real), abs(x.imag)).max(axis, keepdims=True)
    scale, double = (
        np.ldexp(np.longdouble(1), np.frexp(largest)[1]),
        complex if x.dtype.kind == "c" else float,
    )
    unit = x * (1 / scale)
    high = np.round(unit.astype(double) * 2**bits) / 2**bits
    return scale, high, (unit - high).astype(double)


def times(a: Array, b: Array) -> Array:
    """A B. BLAS has no long double, but multiplies the leading bits exactly and the rest closely enough."""
    depth, is_long = a.shape[-1], isinstance(a, np.ndarray) and a.real.dtype == np.longdouble
    if not is_long or min(depth, a.shape[-2], b.shape[-1]) < 16:
        return a @ b
    bits = (52 - depth.bit_length()) // 2
    (a_scale, a_high, a_low), (b_scale, b_high, b_low) = _split(a, -1, bits), _split(b, -2, bits)
    rest = a_high @ b_low + a_low @ (b_high + b_low)
    return (precise(a_high @ b_high) + rest) * (a_scale * b_scale)


def _identity(like: Array, rows: int, columns: int) -> Array:
    return module_of(like).eye(rows, columns, dtype=like.dtype, device=like.device)


def _column_norms(x: Array) -> Array:
    return abs(x).sum(-2)


def _norm(x: Array) -> Array:
    return module_of(x).amax(_column_norms(x), -1)


def _ratio(error: Array, scale: Array) -> Array:
    return error / (scale + ((error == 0) & (scale == 0)))


def permutation(pivots: Array, rows: int) -> Array:
    """For a batch with one dimension."""
    xp = module_of(pivots)
    each = xp.arange(len(pivots), device=pivots.device)
    order = xp.tile(xp.arange(rows, device=pivots.device), (len(pivots), 1))
    for k in range(pivots.shape[-1]):
        upper = order[:, k] + 0
        order[:, k] = order[each, pivots[:, k]]
        order[each, pivots[:, k]] = upper
    return order


def lu_ratio(a: Array, lu: Array, pivots: Array) -> Array:
    """‖P L U − A‖ / (n ‖A‖ eps)"""
    xp, eps = module_of(a), _eps(lu)
    a, lu = precise(a), precise(lu)
    rows, columns = a.shape[-2:]
    steps = min(rows, columns)
    product = times(xp.tril(lu[..., :steps], -1) + _identity(lu, rows, steps), xp.triu(lu[..., :steps, :]))
    permuted = a[xp.arange(len(a), device=a.device)[:, None], permutation(pivots, rows)]
    return _ratio(_norm(product - permuted), columns * _norm(a) * eps)


def solve_ratio(a: Array, b: Array, x: Array) -> Array:
    """‖b − A x‖ / (‖A‖ ‖x‖ eps) for the worst column, and over n past the sizes that LAPACK tests."""
    eps, n = _eps(x), a.shape[-1]
    a, b, x = precise(a), precise(b), precise(x)
    scale = _norm(a)[..., None] * _column_norms(x) * eps * (n if n > 50 else 1)
    return module_of(a).amax(_ratio(_column_norms(b - times(a, x)), scale), -1)


def inverse_ratio(a: Array, inverse: Array) -> Array:
    """‖I − A⁻¹ A‖ / (n ‖A‖ ‖A⁻¹‖ eps)"""
    eps, n = _eps(inverse), a.shape[-1]
    a, inverse = precise(a), precise(inverse)
    return _ratio(_norm(_identity(a, n, n) - times(inverse, a)), n * _norm(a) * _norm(inverse) * eps)


def _reference_slogdet(a: Array, eps: float) -> tuple[Array, Array, Array]:
    """With the relative error that a backward error of eps, and rounding the logarithm, can cause."""
    xp = module_of(a)
    a = a.astype(np.result_type(a.dtype, np.float64)) if xp is np else precise(a)
    sign, logarithm = xp.linalg.slogdet(a)
    return sign, logarithm, (a.shape[-1] * _norm(a) * _norm(xp.linalg.inv(a)) + abs(logarithm)) * eps


def slogdet_ratio(a: Array, sign: Array, logabsdet: Array) -> Array:
    """The determinant's relative error / ((n κ + |log det|) eps)"""
    true_sign, true_logarithm, bound = _reference_slogdet(a, _eps(sign))
    return (abs(sign - true_sign) + abs(logabsdet - true_logarithm)) / bound


def det_ratio(a: Array, det: Array) -> Array:
    """The same, with the determinants that are out of range held to its ends."""
    xp = module_of(a)
    true_sign, true_logarithm, bound = _reference_slogdet(a, _eps(det))
    low, high = float(xp.finfo(det.dtype).tiny), float(xp.finfo(det.dtype).max)
    size = abs(det).clip(low, high)
    in_range = (size > low) & (size < high)
    sign_error = xp.where(in_range, abs(xp.where(in_range, det, 0) / size - true_sign), 0)
    return (
        sign_error + abs(xp.log(precise(size)) - true_logarithm.clip(math.log(low), math.log(high)))
    ) / bound


def _adjoint(x: Array) -> Array:
    return x.mT.conj()


def _residual(a: Array, product: Array, well_formed: Array) -> Array:
    """‖A − product‖ / ‖A‖. As in LAPACK, ‖A‖ counts as normal."""
    xp = module_of(a)
    norm = _norm(precise(a)).clip(float(xp.finfo(a.dtype).tiny))
    return xp.where(well_formed, _norm(precise(a) - product) / norm, math.inf)


def _skew(basis: Array) -> Array:
    """How far the columns are from orthonormal."""
    columns = basis.shape[-1]
    return _norm(_identity(basis, columns, columns) - times(_adjoint(basis), basis))


def _is_upper(x: Array) -> Array:
    return (module_of(x).tril(x, -1) == 0).all(-1).all(-1)


def _factorisation_ratios(a: Array, basis: Array, rest: Array, well_formed: Array, unit: float) -> Array:
    """For A = basis · rest, with orthonormal columns in `basis`."""
    errors = [_residual(a, times(basis, rest), well_formed), _skew(basis)]
    return module_of(a).stack(errors) / (basis.shape[-2] * unit)


def cholesky_ratio(a: Array, lower: Array) -> Array:
    """‖A − L Lᴴ‖ / (n ‖A‖ eps), or Inf if L is not lower triangular"""
    factor = precise(lower)
    return _residual(a, times(factor, _adjoint(factor)), _is_upper(lower.mT)) / (a.shape[-1] * _eps(lower))


def qr_ratios(a: Array, q: Array, r: Array) -> Array:
    """‖A − Q R‖ / (m ‖A‖ eps), or Inf if R is not triangular, and ‖I − Qᴴ Q‖ / (m eps)"""
    return _factorisation_ratios(a, precise(q), precise(r), _is_upper(r), _eps(q))


def eigh_ratios(a: Array, values: Array, vectors: Array) -> Array:
    """‖A − V D Vᴴ‖ / (n ‖A‖ ulp), or Inf if the values do not ascend, and ‖I − Vᴴ V‖ / (n ulp)"""
    ascending, v = (values[..., :-1] <= values[..., 1:]).all(-1), precise(vectors)
    return _factorisation_ratios(a, v, precise(values)[..., None] * _adjoint(v), ascending, 2 * _eps(vectors))


def svd_ratios(a: Array, u: Array, s: Array, vh: Array) -> Array:
    """‖A − U S Vᴴ‖ / (max(m, n) ‖A‖ ulp), or Inf if the values are negative or do not descend,
    ‖I − Uᴴ U‖ / (m ulp) and ‖I − Vᴴ V‖ / (n ulp), for thin or full factors"""
    (rows, columns), steps, ulp = a.shape[-2:], s.shape[-1], 2 * _eps(u)
    descending = (s[..., :-1] >= s[..., 1:]).all(-1) & (s >= 0).all(-1)
    u, s, vh = precise(u), precise(s), precise(vh)
    residual = _residual(a, times(u[..., :steps], s[..., None] * vh[..., :steps, :]), descending)
    errors = [residual / max(rows, columns), _skew(u) / rows, _skew(_adjoint(vh)) / columns]
    return module_of(a).stack(errors) / ulp


def pinv_ratios(a: Array, inverse: Array) -> Array:
    """The relative errors in Penrose's four conditions / (max(m, n) ‖A‖ ‖A⁺‖ ulp), at any rank"""
    ulp, a, x = 2 * _eps(inverse), precise(a), precise(inverse)
    errors = []
    for outer, inner in ((a, x), (x, a)):
        projector = times(outer, inner)
        errors += [_ratio(_norm(times(projector, outer) - outer), _norm(outer))]
        errors += [_norm(projector - _adjoint(projector))]
    return _ratio(module_of(a).stack(errors), max(a.shape[-2:]) * _norm(a) * _norm(x) * ulp)


def lstsq_ratios(a: Array, b: Array, x: Array, residuals: Array) -> Array:
    """‖Aᴴ r‖ / ‖A‖ and |‖r‖₂ − √residuals|, over max(m, n) (‖A‖ ‖x‖ + ‖b‖) ulp, for the worst column
    of r = b − A x. At a short rank they do not show that x is the shortest solution."""
    xp, ulp = module_of(a), 2 * _eps(x)
    a, b, x = precise(a), precise(b), precise(x)
    r, norm = b - a @ x, _norm(a)[..., None]
    slope = _ratio(_column_norms(_adjoint(a) @ r), norm)
    misreported = abs(_column_norms(r * r) ** 0.5 - precise(residuals) ** 0.5)
    scale = max(a.shape[-2:]) * (norm * _column_norms(x) + _column_norms(b)) * ulp
    return xp.amax(_ratio(xp.stack([slope, misreported]), scale), -1)


def syrk_ratio(a: Array, product: Array, hermitian: bool = False) -> Array:
    """|C − A Aᵀ| / (√k |A| |A|ᵀ eps) for the worst entry, with n×k A"""
    xp, eps = module_of(a), _eps(product)
    a = precise(a)
    error = abs(precise(product) - a @ (_adjoint(a) if hermitian else a.mT))
    return xp.amax(_ratio(error, math.sqrt(a.shape[-1]) * (abs(a) @ abs(a).mT) * eps), (-2, -1))
