"""The singular value decomposition, and what is built on it."""

import math
from typing import NamedTuple

import numpy as np

from shoal._call import REAL_TYPES, Call, scalar_if_alone
from shoal._frameworks.base import Array, Shape
from shoal._replay import replayed

DEFAULT_RCOND = -1.0


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


def _cutoff(call: Call, name: str, given: float | None) -> float:
    if given is None:
        return DEFAULT_RCOND
    if np.ndim(given) or np.iscomplexobj(given) or math.isnan(given):
        raise ValueError(f"{call.operation}: {name} is {given!r}, expected one real number or None")
    return float(given)


@replayed
def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    *,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """`(U, S, Vh)` with A = U diag(S) Vh, or without `compute_uv` S alone.

    The values descend. U and Vh are orthonormal at any rank, and square with `full_matrices`. Each row of
    Vh follows the sign rule of `eigh`.
    """
    if not compute_uv:
        return svdvals(a, check=check, return_info=return_info)
    call = Call("svd", a=a)
    given = call.input("a")
    m, n = given.array.shape[-2:]
    k = min(m, n)
    u, vh = ((m, m), (n, n)) if full_matrices else ((m, k), (k, n))
    types = [(u, call.type), ((k,), REAL_TYPES[call.type]), (vh, call.type)]
    results = call.run([given], types, with_info=check or return_info)
    return call.finish(SVDResult(*results[:3]), results[-1], check, return_info)


@replayed
def svdvals(x: Array, /, *, check: bool = False, return_info: bool = False) -> Array:
    """The singular values of `svd`, without the work for the vectors."""
    call = Call("svdvals", a=x)
    given = call.input("a")
    types = [((min(given.array.shape[-2:]),), REAL_TYPES[call.type])]
    results = call.run([given], types, with_info=check or return_info)
    return call.finish(results[0], results[-1], check, return_info)


@replayed
def pinv(
    a: Array,
    rcond: float | None = None,
    *,
    rtol: float | None = None,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """The pseudo-inverse of each m×n matrix.

    Singular values up to `rcond`, or `rtol`, times the largest count as zero. The default is max(m, n) times
    the type's epsilon, but at most 2**-12.
    """
    call = Call("pinv", a=a)
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: give rcond or rtol, not both")
    name, wanted = ("rcond", rcond) if rtol is None else ("rtol", rtol)
    cutoff = _cutoff(call, name, wanted)
    if wanted is not None and cutoff < 0:
        raise ValueError(f"pinv: {name} is {wanted!r}, expected at least 0")
    given = call.input("a")
    m, n = given.array.shape[-2:]
    results = call.run([given], [((n, m), call.type)], options=(cutoff,), with_info=check or return_info)
    return call.finish(results[0], results[-1], check, return_info)


@replayed
def lstsq(
    a: Array, b: Array, rcond: float | None = None, *, check: bool = False, return_info: bool = False
) -> Array:
    """`(solution, residuals, rank, singular_values)`: the shortest X that minimises B - A X, at any rank.

    `b` is m×k matrices, or one vector. `residuals` has the squared norm of each column of B - A X, whatever
    the rank. `rcond` is as in `pinv`; as in NumPy, a negative one means the type's epsilon.
    """
    call = Call("lstsq", a=a, b=b)
    given, cutoff = call.input("a"), _cutoff(call, "rcond", rcond)
    if rcond is not None and cutoff < 0:
        cutoff = float(np.finfo(call.framework.type_of(given.array)).eps)
    m, n = given.array.shape[-2:]
    targets = call.right_hand_sides(m)
    k, real = targets.array.shape[-1], REAL_TYPES[call.type]
    types: list[tuple[Shape, str]] = [((n, k), call.type), ((k,), real), ((), "int32"), ((min(m, n),), real)]
    results = call.run([given, targets], types, options=(cutoff,), with_info=check or return_info)
    result = LstsqResult(call.shaped_like_b(results[0]), results[1], scalar_if_alone(results[2]), results[3])
    return call.finish(result, results[-1], check, return_info)
