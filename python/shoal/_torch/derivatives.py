"""Gives Shoal's results PyTorch's own derivatives.

Each rule calls the matching aten operator, so that autograd records that operator's formulas, while a mode
below autograd has Shoal compute its results. In forward mode `det`, `slogdet` and `solve` go through the LU
factors instead: their own formulas take those for constants, which spoils a second derivative.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from shoal._formulas import default_rcond, phases, truncated_inverse
from shoal._frameworks.base import Array, Output
from shoal._syrk import CONJUGATE_TRANSPOSE, NO_TRANSPOSE, TRANSPOSE
from shoal._torch.internals import TorchDispatchMode, is_in_forward_mode, is_transformed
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


def _signed_pivots(lu: Array, exchanges: Array) -> Array:
    """Their product is the determinant. `exchanges` count from 0."""
    pivots = lu.diagonal(0, -2, -1)
    return torch.where(exchanges == torch.arange(lu.shape[-1], device=lu.device), pivots, -pivots)


def _determinant(job: Job, a: Array) -> Results:
    is_plain, type_name = job.operation == "det", job.results[0].type
    operator, count = (aten._linalg_det, 1) if is_plain else (aten._linalg_slogdet, 2)
    if is_in_forward_mode():
        pivots = _signed_pivots(*_lu_factor(_of_matrix("lu_factor", Output((), type_name)), a)[:2])
        formulas = [pivots.prod(-1)] if is_plain else [pivots.sgn().prod(-1), pivots.abs().log().sum(-1)]
        return list(map(_varying_as, _detached(job, [a]), formulas))

    def kernel(a: Array) -> Results:
        results = _keeping(job, count).run(a)
        lu, exchanges, info = _factors(a if a.is_complex() else a.mT, type_name)
        if is_plain:
            pivots = lu.diagonal(0, -2, -1)
            pivots.masked_fill_(pivots == 0, lifted_zero)
            results = [torch.where(info > 0, _signed_pivots(lu, exchanges - 1).prod(-1), *results)]
        return *results, lu, exchanges

    # With this for a zero pivot, det(A) A⁻¹ gives the cofactors of a singular matrix, and not 0.
    lifted_zero = torch.finfo(a.dtype).tiny ** 0.5
    # PyTorch's formulas take the factors of a real, contiguous matrix to be those of its transpose. Under
    # vmap, only a copy is sure to look contiguous at every level.
    packed = a.clone(memory_format=torch.contiguous_format) if is_transformed(a) else a.contiguous()
    results = _recorded(operator, kernel, packed)[:count]
    return [_varying_as(_detached(job, [a])[0], *results)] if is_plain else results


def _solve(job: Job, a: Array, b: Array) -> Results:
    def kernel(a: Array, b: Array) -> Results:
        lu, pivots, info = _factors(a, job.results[0].type)
        return *_keeping(job, 1).run(a, b), lu, pivots, info

    if is_in_forward_mode():
        lu, pivots, _ = _lu_factor(job, a)
        (formula,) = _lu_solve(job._replace(options=(NO_TRANSPOSE,), ranks=[2, 1, 2]), lu, pivots, b)
        x, *info = _detached(job, [a, b])
        return _varying_as(x, formula), *info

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
    values, vectors = _recorded(aten._linalg_eigh, _keeping(job, 2).run, a, "L" if job.options[0] else "U")
    return values, vectors * phases(torch, vectors, -2) if a.is_complex() and a.numel() else vectors


def _eigvalsh(job: Job, a: Array) -> Results:
    return _eigh(_keeping(job, 1, _like(a, *a.shape[-2:]))._replace(operation="eigh"), a)[:1]


def _completed(vectors: Array, count: int) -> Array:
    """PyTorch ignores the columns N after the first `count`, V. Here all stay orthonormal.

    With C = VᴴN and LLᴴ = I - CCᴴ, they are (N - VC)(I + Cᴴ((L + I)Lᴴ)⁻¹C).
    """
    leading, rest = vectors[..., :count], vectors[..., count:].detach()
    overlap = leading.mH @ rest
    overlap = overlap - overlap.detach()
    identity = torch.eye(count, dtype=vectors.dtype, device=vectors.device)
    factor = torch.linalg.cholesky_ex(identity - overlap @ overlap.mH).L
    projected = rest - leading @ overlap
    scaled = torch.linalg.solve_triangular(factor + identity, overlap, upper=False)
    scaled = torch.linalg.solve_triangular(factor.mH, scaled, upper=True)
    return torch.cat([leading, projected + (projected @ overlap.mH) @ scaled], -1)


def _svd(job: Job, a: Array) -> Results:
    is_full = bool(job.results[0].shape[1] != job.results[2].shape[0])
    u, values, vh = _recorded(aten._linalg_svd, _keeping(job, 3).run, a, is_full)
    count = values.shape[-1]
    if a.is_complex() and a.numel():
        turns = phases(torch, vh[..., :count, :], -1)
        u = torch.cat([u[..., :count] * turns.mH, u[..., count:]], -1)
        vh = torch.cat([vh[..., :count, :] * turns, vh[..., count:, :]], -2)
    u = _completed(u, count) if u.shape[-1] > count else u
    return u, values, _completed(vh.mT, count).mT if vh.shape[-2] > count else vh


def _thin_svd(a: Array) -> Job:
    count = torch.sym_min(*a.shape[-2:])
    return _of_matrix("svd", _like(a, a.shape[-2], count), _like(a.real, count), _like(a, count, a.shape[-1]))


def _svdvals(job: Job, a: Array) -> Results:
    return _recorded(aten._linalg_svd, _thin_svd(a).run, a, False)[1:2]


def _pinv(job: Job, a: Array) -> Results:
    (inverse,) = _recorded(aten.linalg_pinv.atol_rtol_tensor, _keeping(job, 1).run, a)
    rcond, svd = job.options[0].real, _thin_svd(a)
    if rcond <= default_rcond(torch, a):
        return [inverse]
    (values,) = _of_matrix("svdvals", svd.results[1]).run(a.detach())
    return [_varying_as(inverse.detach(), truncated_inverse(torch, a, inverse, values, rcond, svd.run))]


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
    with torch.autocast("cuda" if tensors[0].is_cuda else "cpu", enabled=False):
        results = list(RULES[job.operation](job, *tensors))
    if len(results) < len(job.results):  # `info` is wanted, and the aten operator has no place for it
        results.append(_detached(job, tensors)[-1])
    return results[: len(job.results)]
