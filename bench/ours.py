"""Shoal's contenders, and the copy that bounds them."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import shoal
from bench.accuracy import Array, module_of
from bench.frameworks import cupy_inputs, jax_inputs, torch_inputs
from bench.problem import Contender, Problem
from shoal._frameworks import adapter_for, package_of
from shoal._frameworks.base import PointerFramework
from shoal._library import NO_VIEW, OPERATIONS, Context, Prepared, View


def _views(arrays: list[Array]) -> list[View]:
    adapter = adapter_for(str(package_of(arrays[0])))
    assert isinstance(adapter, PointerFramework)
    return [adapter.view(array) for array in arrays]


def through_c(problem: Problem, outputs: list[Array]) -> Contender:
    context = Context(problem.device)
    views = _views(problem.inputs + outputs)
    unread = [NO_VIEW] * (OPERATIONS[problem.operation].arrays - len(views))
    inputs = len(problem.inputs)
    options = problem.facts.options(problem.method)
    prepared = Prepared(problem.operation, options, [*views[:inputs], *unread, *views[inputs:]])
    arguments = [context.handle, prepared.address, *(view.data for view in views), *[None] * len(unread)]

    def run() -> None:
        if status := prepared.call_at(*arguments):
            context.check(status)
        if problem.device != "cpu":
            context.call("wait")

    return Contender(run)


def _python_call(problem: Problem, inputs: list[Array]) -> Callable[[], Array]:
    match problem.operation:
        case "lu_solve":
            return partial(shoal.lu_solve, (inputs[0], inputs[1]), inputs[2])
        case "cho_solve":
            return partial(shoal.cho_solve, (inputs[0], True), inputs[1])
        case "svd":
            return partial(shoal.svd, inputs[0], full_matrices=False)
        case "solve_positive":
            return partial(shoal.solve, inputs[0], inputs[1], assume_a="pos", lower=True)
    function = getattr(shoal, problem.operation)
    options = {"method": problem.method} if "method" in inspect.signature(function).parameters else {}
    return partial(function, *inputs, **options)


def through_numpy(problem: Problem) -> Contender:
    return Contender(_python_call(problem, problem.inputs))


def through_torch(problem: Problem) -> Contender:
    call = _python_call(problem, torch_inputs(problem))
    return Contender(lambda: problem.waited(call()))


def through_jax(problem: Problem) -> Contender:
    call = _python_call(problem, jax_inputs(problem))
    return Contender(lambda: sys.modules["jax"].block_until_ready(call()))


def through_cupy(problem: Problem) -> Contender:
    call = _python_call(problem, cupy_inputs(problem))
    return Contender(lambda: problem.waited(call()))


_EVERYWHERE = {"PyTorch": through_torch, "JAX": through_jax}
INTERFACES = {"cpu": {"NumPy": through_numpy, **_EVERYWHERE}, "cuda": {"CuPy": through_cupy, **_EVERYWHERE}}


def agrees(result: Any, outputs: list[Array]) -> bool:
    """Whether a Python function's results have the values that the C function gave."""
    xp, results = module_of(outputs[0]), result if isinstance(result, tuple) else (result,)
    return all(bool((xp.from_dlpack(x) == y).all()) for x, y in zip(results, outputs, strict=False))


def copy(problem: Problem, outputs: list[Array]) -> Contender:
    """Reads and writes as many bytes in all as the operation must. On the CPU it has one thread."""
    context, size = Context(problem.device), sum(x.nbytes for x in problem.inputs + outputs) // 2
    xp = problem.module
    buffers = [xp.ones(size // 4 + 1, dtype=xp.int32, device=problem.device) for _ in range(2)]
    target, source = (view.data for view in _views(buffers))

    def run() -> object:
        context.call("copy", target, source, size)
        context.call("wait")
        return buffers  # which must outlive their addresses

    return Contender(run)
