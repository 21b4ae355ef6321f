"""Differentiable expressions that JAX and PyTorch share, where their own rules would miss Shoal's results."""

from collections.abc import Callable
from typing import Any

from shoal._frameworks.base import Array

LARGEST_DEFAULT_RCOND = 2.0**-12
NEARLY_LARGEST = 0.999  # of the sign rule


def default_rcond(xp: Any, a: Array) -> float:
    return min(max(a.shape[-2:]) * float(xp.finfo(a.dtype).eps), LARGEST_DEFAULT_RCOND)


def first(mask: Array, axis: int) -> Array:
    return mask & (mask.cumsum(axis) == 1)


def phases(xp: Any, vectors: Array, axis: int) -> Array:
    """Factors of 1 whose derivatives keep complex vectors to the sign rule, from which they would drift."""
    large = abs(vectors) >= NEARLY_LARGEST * xp.amax(abs(vectors), axis=axis, keepdims=True)
    entry = xp.where(first(large, axis), vectors, 0).sum(axis=axis, keepdims=True)
    return entry.real / abs(entry) - 1j * (entry.imag / abs(entry))  # a complex quotient is not exactly 1


def truncated_inverse(
    xp: Any, a: Array, inverse: Array, values: Array, rcond: float, svd: Callable[[Array], Any]
) -> Array:
    """The pseudo-inverse `inverse` again. Its usual rule takes the singular values that were cut to be zero.

    Where they are not it goes through the thin `svd`, whose rule needs values that differ.
    """
    kept = values > rcond * values[..., :1]
    is_cut = (~kept & (values > default_rcond(xp, a) * values[..., :1])).any(-1)[..., None, None]
    rows, columns = (xp.ones_like(a.real).cumsum(axis) for axis in (-2, -1))
    u, s, vh = svd(xp.where(is_cut, a, rows * (rows == columns)))  # so that the others get no NaN from it
    reciprocals = kept / xp.where(kept, s, 1)
    return xp.where(is_cut, ((u * reciprocals[..., None, :]) @ vh).mT.conj(), inverse)
