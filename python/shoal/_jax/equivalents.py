"""Each C function in JAX's own terms, from which JAX derives its derivatives.

They take a kernel and its inputs, and give its results but for `info`.
"""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np
from jax.lax import linalg

from shoal._formulas import default_rcond, first, phases, truncated_inverse
from shoal._frameworks.base import Array
from shoal._jax.primitive import Kernel
from shoal._jax.routes import EIGH_METHODS
from shoal._syrk import CONJUGATE_TRANSPOSE, NO_TRANSPOSE


def _mirrored(a: Array, lower: object, conjugate: bool = True) -> Array:
    """The matrix that one triangle stands for, so that the other gets no gradient."""
    n, other = a.shape[-1], a.mT.conj() if conjugate else a.mT
    below, diagonal = (jax.lax.broadcast_to_rank(mask(n, dtype=bool), a.ndim) for mask in (jnp.tri, jnp.eye))
    full = jnp.where(below, a, other) if lower else jnp.where(below, other, a)
    return jnp.where(diagonal, full.real.astype(a.dtype), full) if conjugate else full


def _det(_: Kernel, a: Array) -> Sequence[Array]:
    """JAX's rule gives 0 if a pivot before the last is zero, so that column changes places with the last."""
    n, pivots = a.shape[-1], jnp.diagonal(linalg.lu(jax.lax.stop_gradient(a))[0], 0, -2, -1)
    last = jax.lax.broadcast_to_rank(np.arange(n) == n - 1, a.ndim)
    moved = first(last | (pivots == 0)[..., None, :], -1)
    column = jnp.where(moved, a, 0).sum(-1, keepdims=True)
    det = jnp.linalg.det(jnp.where(moved, a[..., -1:], jnp.where(last, column, a)))
    return [jnp.where(moved[..., 0, -1], det, -det)]


def _solve_triangular(kernel: Kernel, a: Array, b: Array) -> Sequence[Array]:
    lower, op, unit = kernel.options
    return [
        linalg.triangular_solve(
            a,
            b,
            left_side=True,
            lower=bool(lower),
            transpose_a=op != NO_TRANSPOSE,
            conjugate_a=op == CONJUGATE_TRANSPOSE,
            unit_diagonal=bool(unit),
        )
    ]


def _cholesky(kernel: Kernel, a: Array) -> Sequence[Array]:
    factor = linalg.cholesky(_mirrored(a, kernel.options[0]), symmetrize_input=False)
    return [factor if kernel.options[0] else factor.mT.conj()]


def _solve_positive(kernel: Kernel, a: Array, b: Array) -> Sequence[Array]:
    """Not by `jax.scipy.linalg.solve`, whose gradient takes a Hermitian matrix for a symmetric one."""
    full = _mirrored(a, kernel.options[0])
    factor = linalg.cholesky(jax.lax.stop_gradient(full), symmetrize_input=False)

    def solve(_: object, y: Array) -> Array:
        return jax.scipy.linalg.cho_solve((factor, True), y)

    return [jax.lax.custom_linear_solve(lambda x: full @ x, b, solve, lambda _, y: solve(_, y.conj()).conj())]


def _qr(kernel: Kernel, a: Array) -> Sequence[Array]:
    q, r = linalg.qr(a, full_matrices=kernel.results[0].shape[-1] > min(a.shape[-2:]))
    return q, r


def _eigh(kernel: Kernel, a: Array) -> Sequence[Array]:
    lower, method = kernel.options[:2]
    vectors, values = linalg.eigh(
        _mirrored(a, lower),
        lower=bool(lower),
        symmetrize_input=False,
        implementation=next(name for name, number in EIGH_METHODS.items() if number == method),
    )
    return values, vectors * phases(jnp, vectors, -2) if jnp.iscomplexobj(a) else vectors


def _svd(kernel: Kernel, a: Array) -> Sequence[Array]:
    (_, left), _, (right, _) = (result.shape for result in kernel.results[:3])
    if left != right:
        raise NotImplementedError("svd: JAX has no derivative for an oblong matrix with full_matrices=True")
    u, values, vh = linalg.svd(a, full_matrices=False)
    if not jnp.iscomplexobj(a):
        return u, values, vh
    turns = phases(jnp, vh, -1)
    return u * turns.mT.conj(), values, vh * turns


def _pinv(kernel: Kernel, a: Array) -> Array:
    given, default = kernel.options[0].real, default_rcond(jnp, a)
    inverse = jnp.linalg.pinv(a, rtol=default if given < 0 else given)
    if given <= default:
        return inverse
    values = jnp.linalg.svdvals(jax.lax.stop_gradient(a))
    return truncated_inverse(jnp, a, inverse, values, given, partial(linalg.svd, full_matrices=False))


def _lstsq(kernel: Kernel, a: Array, b: Array) -> Sequence[Array | None]:
    """By the pseudo-inverse, whose rule holds where singular values repeat."""
    x = _pinv(kernel, a) @ b
    misfit = b - a @ x
    return x, (misfit * misfit.conj()).real.sum(-2), None, jnp.linalg.svdvals(a)


def _product(kernel: Kernel, a: Array, c: Array) -> Sequence[Array]:
    _, op, alpha, beta = kernel.options
    hermitian = kernel.operation == "herk"
    other = a.mT.conj() if hermitian else a.mT
    product = alpha * (a @ other if op == NO_TRANSPOSE else other @ a)
    return [product + beta * _mirrored(c, True, hermitian) if beta else product]


EQUIVALENTS: dict[str, Callable[..., Sequence[Array | None]]] = {
    "lu_factor": lambda _, a: linalg.lu(a)[:2],
    "lu_solve": lambda kernel, lu, pivots, b: [jax.scipy.linalg.lu_solve((lu, pivots), b, kernel.options[0])],
    "solve_triangular": _solve_triangular,
    "trsm": _solve_triangular,
    "solve": lambda _, a, b: [jnp.linalg.solve(a, b)],
    "inv": lambda _, a: [jnp.linalg.inv(a)],
    "det": _det,
    "slogdet": lambda _, a: jnp.linalg.slogdet(a),
    "cholesky": _cholesky,
    "cho_solve": lambda kernel, c, b: [jax.scipy.linalg.cho_solve((c, bool(kernel.options[0])), b)],
    "solve_positive": _solve_positive,
    "qr": _qr,
    "qr_r": lambda _, a: linalg.qr(a, full_matrices=False)[1:],
    "eigh": _eigh,
    "eigvalsh": lambda kernel, a: _eigh(kernel, a)[:1],
    "svd": _svd,
    "svdvals": lambda _, a: [jnp.linalg.svdvals(a)],
    "pinv": lambda kernel, a: [_pinv(kernel, a)],
    "lstsq": _lstsq,
    "syrk": _product,
    "herk": _product,
}
