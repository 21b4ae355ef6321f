"""The Python frameworks as peers. Each gives None where it lacks the operation."""

import importlib
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench.problem import Contender, Problem

# Another way to do an operation, from a framework's `linalg` and the inputs.
Way = Callable[..., Any]


def _numpy_like(problem: Problem, module: Any, inputs: list[Any]) -> Contender | None:
    special: dict[str, Callable[..., Any] | None] = {
        "svd": partial(module.linalg.svd, full_matrices=False),
        "solve_positive": module.linalg.solve,
        "syrk": lambda a: a @ a.swapaxes(-1, -2),
        "lstsq": (lambda a, b: module.linalg.lstsq(a[0], b[0])) if problem.batch == 1 else None,
    }
    function = special.get(problem.operation, getattr(module.linalg, problem.operation, None))
    return Contender(lambda: problem.waited(function(*inputs))) if function else None


def numpy_peer(problem: Problem) -> Contender | None:
    return _numpy_like(problem, np, problem.inputs)


def cupy_inputs(problem: Problem) -> list[Any]:
    return [importlib.import_module("cupy").from_dlpack(x) for x in problem.inputs]


def cupy_peer(problem: Problem) -> Contender | None:
    return _numpy_like(problem, importlib.import_module("cupy"), cupy_inputs(problem))


def scipy_peer(problem: Problem) -> Contender | None:
    linalg = importlib.import_module("scipy.linalg")
    special: dict[str, Callable[..., Any]] = {
        "lu_solve": lambda lu, pivots, b, **options: linalg.lu_solve((lu, pivots), b, **options),
        "cho_solve": lambda factor, b, **options: linalg.cho_solve((factor, True), b, **options),
        "solve_positive": partial(linalg.solve, assume_a="pos"),
        "qr": partial(linalg.qr, mode="economic"),
        "svd": partial(linalg.svd, full_matrices=False),
    }
    function = special.get(problem.operation) or getattr(linalg, problem.operation, None)
    inputs = [x[0] for x in problem.inputs] if problem.batch == 1 else problem.inputs
    return Contender(lambda: function(*inputs, check_finite=False)) if function else None


def torch_inputs(problem: Problem) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):  # that a broadcast array is read-only
        return [importlib.import_module("torch").as_tensor(x) for x in problem.inputs]


def torch_peer(problem: Problem, way: Way | None = None) -> Contender:
    torch, inputs = importlib.import_module("torch"), torch_inputs(problem)
    if problem.operation == "lu_solve":
        inputs[1] = inputs[1] + 1
    special: dict[str, Callable[..., Any]] = {
        "solve_triangular": partial(torch.linalg.solve_triangular, upper=True),
        "cho_solve": lambda factor, b: torch.cholesky_solve(b, factor),
        "solve_positive": lambda a, b: torch.cholesky_solve(b, torch.linalg.cholesky_ex(a).L),
        "svd": partial(torch.linalg.svd, full_matrices=False),
        "geqrf": torch.geqrf,
        "orgqr": torch.linalg.householder_product,
        "syrk": lambda a: a @ a.mT,
    }
    if way:
        special[problem.operation] = partial(way, torch.linalg)
    function = (
        special.get(problem.operation)
        or getattr(torch.linalg, problem.operation + "_ex", None)  # these do not wait to look for failures
        or getattr(torch.linalg, problem.operation)
    )
    return Contender(lambda: problem.waited(function(*inputs)))


def jax_inputs(problem: Problem) -> list[Any]:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    if problem.device == "cpu":
        return list(jax.device_put(problem.inputs, jax.devices("cpu")[0]))
    return [jax.dlpack.from_dlpack(x.contiguous()) for x in problem.inputs]


def jax_peer(problem: Problem, way: Way | None = None) -> Contender | None:
    jax = importlib.import_module("jax")
    linalg = importlib.import_module("jax.scipy.linalg")
    special: dict[str, Callable[..., Any]] = {
        "lu_factor": linalg.lu_factor,
        "lu_solve": jax.vmap(lambda lu, pivots, b: linalg.lu_solve((lu, pivots), b)),
        "solve_triangular": linalg.solve_triangular,
        "cholesky": partial(jax.lax.linalg.cholesky, symmetrize_input=False),
        "cho_solve": lambda factor, b: linalg.cho_solve((factor, True), b),
        "solve_positive": lambda a, b: special["cho_solve"](special["cholesky"](a), b),
        "lstsq": jax.vmap(jax.numpy.linalg.lstsq),
        "geqrf": partial(jax.numpy.linalg.qr, mode="raw"),
        "svd": partial(jax.numpy.linalg.svd, full_matrices=False),
        "orgqr": jax.lax.linalg.householder_product,
        "eigh": partial(jax.numpy.linalg.eigh, symmetrize_input=False),
        "eigvalsh": partial(jax.numpy.linalg.eigvalsh, symmetrize_input=False),
    }
    if way:
        special[problem.operation] = partial(way, linalg)
    function = special.get(problem.operation) or getattr(jax.numpy.linalg, problem.operation, None)
    if function is None:
        return None
    compiled, inputs = jax.jit(function), jax_inputs(problem)
    return Contender(lambda: jax.block_until_ready(compiled(*inputs)))
