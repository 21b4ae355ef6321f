"""Gives Shoal's results PyTorch's own derivatives.

Each rule calls the matching aten operator, so that autograd records that operator's formulas, while a mode
below autograd has Shoal compute its results.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from shoal._frameworks.base import Array, Output
from shoal._syrk import CONJUGATE_TRANSPOSE, NO_TRANSPOSE, TRANSPOSE
from shoal._torch.internals import TorchDispatchMode, is_transformed
from shoal._torch.job import Job, broadcast_batch, with_batch

aten = torch.ops.aten
INFO = Output((), "int32")
Results = Sequence[Array]


def _like(a: Array, *shape: int) -> Output:
    return Output(shape, str(a.dtype).removeprefix("torch."))


def _solution(lu: Array, pivots: Array, b: Array, *, adjoint: bool = False) -> Any:
    options = (CONJUGATE_TRANSPOSE if adjoint else NO_TRANSPOSE,)
    job = Job("lu_solve", options, ["lu", "pivots", "b"], [2, 1, 2], [_like(b, *b.shape[-2:])])
    return job.run(lu, pivots - 1, b)


class _Substitution(TorchDispatchMode):  # type: ignore[misc]
    """Forward-mode formulas run inside it too. Those that call their own operator keep its options.

    Their LU solves are Shoal's as well: PyTorch's CPU kernel misreads factors that nested maps partly share.
    """

    def __init__(self, operator: Any, kernel: Callable[..., Results]) -> None:
        super().__init__()
        self.operator, self.kernel = operator, kernel

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        tensors = (x.resolve_conj().resolve_neg() for x in args if isinstance(x, torch.Tensor))
        if operator is aten.linalg_lu_solve.default and kwargs.get("left", True):
            results = _solution(*tensors, adjoint=kwargs.get("adjoint", False))
        elif operator is self.operator:
            results = self.kernel(*tensors)
        else:
            return operator(*args, **kwargs)
        return results[0] if len(results) == 1 else tuple(results)


def _recorded(operator: Any, kernel: Callable[..., Results], *args: Any, **kwargs: Any) -> Results:
    """What `kernel` makes of the tensors in `args`, with the derivatives of `operator`."""
    with _Substitution(getattr(operator, "default", operator), kernel):
        results = operator(*args, **kwargs)
    return results if isinstance(results, tuple) else [results]


def _keeping(job: Job, count: int, *more: Output) -> Job:
    return job._replace(results=[*job.results[:count], *more])


def _of_matrix(operation: str, *results: Output, options: tuple[complex, ...] = ()) -> Job:
    return Job(operation, options, ["a"], [2], results)


def _detached(job: Job, tensors: Sequence[Array]) -> Any:
    return job.run(*(x.detach() for x in tensors))


def _varying_as(value: Array, formula: Array) -> Array:
    """`value`, with the derivatives of a formula for it. An Inf must not become a NaN."""
    return value + torch.where(formula.isinf(), 0, formula - formula.detach())


def _factors(a: Array, type_name: str) -> Results:
    """LU, pivots from 1, and info."""
    shape = tuple(a.shape[-2:])
    steps = Output((torch.sym_min(*shape),), "int32")
    lu, pivots, info = _of_matrix("lu_factor", Output(shape, type_name), steps, INFO).run(a)
    return lu, pivots + 1, info


def _lu_factor(job: Job, a: Array) -> Results:
    lu, pivots, info = _recorded(aten.linalg_lu_factor_ex, lambda a: _factors(a, job.results[0].type), a)
    return lu, pivots - 1, info


def _determinant(job: Job, a: Array) -> Results:
    operator, count = (aten._linalg_det, 1) if job.operation == "det" else (aten._linalg_slogdet, 2)

    def kernel(a: Array) -> Results:
        factored = a if a.is_complex() else a.mT
        return *_keeping(job, count).run(a), *_factors(factored, job.results[0].type)[:2]

    # PyTorch's formulas take the factors of a real, contiguous matrix to be those of its transpose. Under
    # vmap, only a copy is sure to look contiguous at every level.
    packed = a.clone(memory_format=torch.contiguous_format) if is_transformed(a) else a.contiguous()
    return _recorded(operator, kernel, packed)[:count]


def _solve(job: Job, a: Array, b: Array) -> Results:
    def kernel(a: Array, b: Array) -> Results:
        lu, pivots, info = _factors(a, job.results[0].type)
        return *_keeping(job, 1).run(a, b), lu, pivots, info

    # PyTorch might take a shared b for a batch of vectors, and its CPU kernel misreads partly shared factors.
    batch = broadcast_batch([a, b], job.ranks)
    x, *_, info = _recorded(aten._linalg_solve_ex, kernel, with_batch(a, 2, batch), with_batch(b, 2, batch))
    return x, info


def _lu_solve(job: Job, lu: Array, pivots: Array, b: Array) -> Results:
    flip = torch.conj_physical if job.options[0] == TRANSPOSE else lambda x: x
    rows = pivots.clamp(0, lu.shape[-1] - 1)  # the backward pass would follow a bad pivot out of bounds
    lu = lu + torch.where((rows == pivots).all(-1), 0, torch.nan)[..., None, None].to(lu.dtype)
    batch = broadcast_batch([lu, rows, b], job.ranks)
    given = with_batch(lu, 2, batch), with_batch(rows + 1, 1, batch), with_batch(flip(b), 2, batch)
    (x,) = _recorded(aten.linalg_lu_solve, _solution, *given, adjoint=job.options[0] != NO_TRANSPOSE)
    return [flip(x)]


def _solve_triangular(job: Job, a: Array, b: Array) -> Results:
    lower, transpose, unit = job.options
    if transpose != NO_TRANSPOSE:
        a, lower = a.mT if transpose == TRANSPOSE else a.mH.resolve_conj(), int(not lower)
    solve = _keeping(job, 1)._replace(options=(lower, NO_TRANSPOSE, unit))
    return _recorded(aten.linalg_solve_triangular, solve.run, a, b, upper=not lower, unitriangular=bool(unit))


def _inv(job: Job, a: Array) -> Results:
    return _recorded(aten.linalg_inv_ex, _keeping(job, 1, INFO).run, a)


def _cholesky(job: Job, a: Array) -> Results:
    return _recorded(aten.linalg_cholesky_ex, _keeping(job, 1, INFO).run, a, upper=not job.options[0])


def _cho_solve(job: Job, factor: Array, b: Array) -> Results:
    lower, solve = job.options[0], _keeping(job, 1)
    triangle = factor.tril() if lower else factor.triu()  # PyTorch's formulas read both
    return _recorded(aten.cholesky_solve, lambda b, factor: solve.run(factor, b), b, triangle, not lower)


def _solve_positive(job: Job, a: Array, b: Array) -> Results:
    square = Output(tuple(a.shape[-2:]), job.results[0].type)
    factor, info = _of_matrix("cholesky", square, INFO, options=job.options).run(a)
    (x,) = _keeping(job, 1)._replace(operation="cho_solve").run(factor, b)
    return x, info.expand(x.shape[:-2]).contiguous()


def _geqrf(job: Job, a: Array) -> Results:
    """PyTorch has no formula, and says so when one is needed."""
    return _recorded(aten.geqrf, _keeping(job, 2).run, a)


def _orgqr(job: Job, h: Array, tau: Array) -> Results:
    batch, columns = broadcast_batch([h, tau], job.ranks), job.results[0].shape[1]
    reflectors = with_batch(h[..., :columns].tril(-1), 2, batch)
    return _recorded(
        aten.linalg_householder_product, _keeping(job, 1).run, reflectors, with_batch(tau, 1, batch)
    )


def _qr(job: Job, a: Array) -> Results:
    mode = "complete" if job.results[0].shape[1] > a.shape[-1] else "reduced"
    return _recorded(aten.linalg_qr, _keeping(job, 2).run, a, mode)


def _qr_r(job: Job, a: Array) -> Results:
    r = job.results[0]
    return _qr(_of_matrix("qr", Output((a.shape[-2], r.shape[0]), r.type), r), a)[1:]


def _eigh(job: Job, a: Array) -> Results:
    return _recorded(aten._linalg_eigh, _keeping(job, 2).run, a, "L" if job.options[0] else "U")


def _eigvalsh(job: Job, a: Array) -> Results:
    return _eigh(_keeping(job, 1, _like(a, *a.shape[-2:]))._replace(operation="eigh"), a)[:1]


def _svd(job: Job, a: Array) -> Results:
    u, _, vh = job.results[:3]
    return _recorded(aten._linalg_svd, _keeping(job, 3).run, a, bool(u.shape[1] != vh.shape[0]))


def _svdvals(job: Job, a: Array) -> Results:
    values = job.results[0]
    u, vh = _like(a, a.shape[-2], *values.shape), _like(a, *values.shape, a.shape[-1])
    return _svd(_of_matrix("svd", u, values, vh), a)[1:2]


def _pinv(job: Job, a: Array) -> Results:
    return _recorded(aten.linalg_pinv.atol_rtol_tensor, _keeping(job, 1).run, a)


def _lstsq(job: Job, a: Array, b: Array) -> Results:
    """Through the pseudo-inverse: PyTorch's formula for lstsq ignores `rcond` and the singular values."""
    x, residuals, rank, values, *info = _detached(job, [a, b])
    (inverse,) = _of_matrix("pinv", _like(a, *a.mT.shape[-2:]), options=job.options).run(a)
    x = _varying_as(x, inverse @ b)
    error = b - a @ x
    residuals = _varying_as(residuals, (error.conj() * error).real.sum(-2))
    return x, residuals, rank, _varying_as(values, *_of_matrix("svdvals", job.results[3]).run(a)), *info


def _product(job: Job, a: Array, c: Array) -> Results:
    (result,) = _detached(job, [a, c])
    _, transpose, alpha, beta = job.options
    mirror = torch.adjoint if job.operation == "herk" else lambda x: x.mT
    formula = alpha * (mirror(a) @ a if transpose else a @ mirror(a)) if alpha else 0 * result
    if beta:
        lower = c.tril(-1) + c.diagonal(0, -2, -1).diag_embed() / 2
        formula = formula + beta * (lower + mirror(lower))
    return [_varying_as(result, formula)]


RULES: dict[str, Callable[..., Results]] = {
    "lu_factor": _lu_factor,
    "det": _determinant,
    "slogdet": _determinant,
    "solve": _solve,
    "lu_solve": _lu_solve,
    "solve_triangular": _solve_triangular,
    "inv": _inv,
    "cholesky": _cholesky,
    "cho_solve": _cho_solve,
    "solve_positive": _solve_positive,
    "geqrf": _geqrf,
    "orgqr": _orgqr,
    "qr": _qr,
    "qr_r": _qr_r,
    "eigh": _eigh,
    "eigvalsh": _eigvalsh,
    "svd": _svd,
    "svdvals": _svdvals,
    "pinv": _pinv,
    "lstsq": _lstsq,
    "syrk": _product,
    "herk": _product,
}


def differentiable(job: Job, tensors: Sequence[Array]) -> list[Array]:
    if job.operation not in RULES:
        raise NotImplementedError(f"{job.operation} has no derivative; detach its arguments")
    results = list(RULES[job.operation](job, *tensors))
    if len(results) < len(job.results):  # `info` is wanted, and the aten operator has no place for it
        results.append(_detached(job, tensors)[-1])
    return results[: len(job.results)]
