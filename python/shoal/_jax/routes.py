"""JAX's linear algebra primitives, with their parameters and results, as Shoal's kernels."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax.lax.linalg import EighImplementation, SvdAlgorithm

from shoal._call import REAL_TYPES
from shoal._eigh import FULL_PRECISION, METHODS
from shoal._frameworks.base import Array, Output, Shape
from shoal._jax import internals
from shoal._jax.internals import Aval, Primitive
from shoal._jax.primitive import Kernel
from shoal._library import Options
from shoal._syrk import BOTH_TRIANGLES, CONJUGATE_TRANSPOSE, NO_TRANSPOSE, TRANSPOSE

EIGH_METHODS = {
    None: METHODS["auto"],
    EighImplementation.JACOBI: METHODS["jacobi"],
    EighImplementation.QR: METHODS["tridiagonal"],
}
SVD_ALGORITHMS = (None, SvdAlgorithm.DEFAULT)


def _on(
    a: Array, operation: str, results: Sequence[Shape | Output], options: Options = (), **rest: Any
) -> Kernel:
    """For the batch of matrices `a`. A result that is only a shape has their type."""
    typed = tuple(x if isinstance(x, Output) else Output(x, a.dtype.name) for x in results)
    return Kernel(operation, options, a.ndim - 2, typed, **rest)


def _real_values(a: Array) -> Output:
    return Output((min(a.shape[-2:]),), REAL_TYPES[a.dtype.name])


def _permutation(pivots: Array, *, permutation_size: int) -> list[Array]:
    result = Output((permutation_size,), "int32")
    return Kernel("pivots_to_permutation", (), pivots.ndim - 1, (result,))(pivots)


def _lu(a: Array) -> list[Array]:
    m, n = a.shape[-2:]
    lu, pivots = _on(a, "lu_factor", [(m, n), Output((min(m, n),), "int32")])(a)
    return [lu, pivots, *_permutation(pivots, permutation_size=m)]


def _triangular_solve(
    a: Array,
    b: Array,
    *,
    left_side: bool,
    lower: bool,
    transpose_a: bool,
    conjugate_a: bool,
    unit_diagonal: bool,
) -> list[Array]:
    """X op(A) = B is op(Aᵀ) Xᵀ = Bᵀ, and conj(A) is (Aᵀ)ᴴ. These transposes are only views."""
    op = CONJUGATE_TRANSPOSE if conjugate_a else TRANSPOSE if transpose_a else NO_TRANSPOSE
    turns_a = bool(left_side) == bool(conjugate_a and not transpose_a)
    options = (int(bool(lower) != turns_a), op, int(unit_diagonal))
    transposed = ((0,) if turns_a else ()) + (() if left_side else (1, 2))
    return _on(a, "trsm", [b.shape[-2:], Output((), "int32")], options, transposed=transposed)(a, b)[:1]


def _geqrf(a: Array) -> list[Array]:
    return _on(a, "geqrf", [a.shape[-2:], (min(a.shape[-2:]),)])(a)


def _householder_product(h: Array, tau: Array) -> list[Array]:
    return _on(h, "orgqr", [h.shape[-2:]])(h, tau)


def _qr(a: Array, *, full_matrices: bool, **_: object) -> list[Array]:
    m, n = a.shape[-2:]
    inner = m if full_matrices else min(m, n)
    return _on(a, "qr", [(m, inner), (inner, n)])(a)


# XLA copies an input that is still needed before it lets a result replace it, which costs as much as a small
# factorisation. So only these two work in place: JAX gives them a symmetrised temporary.
def _cholesky(a: Array) -> list[Array]:
    return _on(a, "cholesky", [a.shape[-2:]], (1,), in_place=(0, 0))(a)


def _eigh(a: Array, *, lower: bool, algorithm: object, **_: object) -> list[Array]:
    options = (int(lower), EIGH_METHODS[algorithm], *FULL_PRECISION)
    values, vectors = _on(a, "eigh", [_real_values(a), a.shape[-2:]], options, in_place=(0, 1))(a)
    return [vectors, values]


def _svd(a: Array, *, full_matrices: bool, compute_uv: bool, **_: object) -> list[Array]:
    if not compute_uv:
        return _on(a, "svdvals", [_real_values(a)])(a)
    m, n = a.shape[-2:]
    left, right = (m, n) if full_matrices else (min(m, n), min(m, n))
    u, values, vh = _on(a, "svd", [(m, left), _real_values(a), (right, n)])(a)
    return [values, u, vh]


def _symmetric_product(a: Array, c: Array, *, alpha: float, beta: float) -> list[Array]:
    """JAX adds all of C, where Shoal would mirror its lower triangle."""
    (product,) = _on(a, "syrk", [c.shape[-2:]], (BOTH_TRIANGLES, NO_TRANSPOSE, float(alpha), 0))(a, a)
    return [product + jnp.asarray(beta, c.dtype) * c if beta else product]


def _has_whole_spectrum(a: Aval, subset_by_index: object) -> bool:
    return subset_by_index in (None, (0, min(a.shape[-2:])))


class Route(NamedTuple):
    operation: str  # the C function that does most of the work
    run: Callable[..., list[Array]]
    has_options: Callable[..., bool] = lambda *_, **__: True
    core_dims: int = 2

    def takes(self, avals: Sequence[Aval], parameters: dict[str, Any]) -> bool:
        """Not half precision, or matrices whose type says that they span devices."""
        batch_dims = avals[0].ndim - self.core_dims
        return (
            all(aval.dtype.name in (*REAL_TYPES, "int32") for aval in avals)
            and not any(any(internals.sharded_axes(aval)[batch_dims:]) for aval in avals)
            and self.has_options(avals[0], **parameters)
        )


ROUTES = {
    "lu": Route("lu_factor", _lu),
    "lu_pivots_to_permutation": Route("pivots_to_permutation", _permutation, core_dims=1),
    "triangular_solve": Route("solve_triangular", _triangular_solve),
    "geqrf": Route("geqrf", _geqrf),
    "householder_product": Route("orgqr", _householder_product),
    "qr": Route("qr", _qr, lambda _, pivoting, **__: not pivoting),
    "cholesky": Route("cholesky", _cholesky),
    "eigh": Route(
        "eigh",
        _eigh,
        lambda a, algorithm, subset_by_index, **_: (
            algorithm in EIGH_METHODS and _has_whole_spectrum(a, subset_by_index)
        ),
    ),
    "svd": Route(
        "svd",
        _svd,
        lambda a, algorithm, subset_by_index, **_: (
            algorithm in SVD_ALGORITHMS and _has_whole_spectrum(a, subset_by_index)
        ),
    ),
    "symmetric_product": Route("syrk", _symmetric_product),
}


@cache
def routes() -> dict[Primitive, Route]:
    return {internals.linalg_primitive(name): route for name, route in ROUTES.items()}
