"""Runs a JAX function with Shoal's kernels in place of its linear algebra, and changes nothing else."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax

from shoal._jax import internals
from shoal._jax.routes import routes


def _equation(equation: Any) -> Any:
    route, avals = routes().get(equation.primitive), [variable.aval for variable in equation.invars]
    if route is None or not route.takes(avals, equation.params):
        return equation.replace(params={name: _within(value) for name, value in equation.params.items()})
    with equation.ctx.manager, jax.disable_jit(False):
        (call,) = jax.make_jaxpr(jax.jit(partial(route.run, **equation.params)))(*avals).eqns
    return call.replace(invars=equation.invars, outvars=equation.outvars)


def _within(value: Any) -> Any:
    """A program, or an equation's parameter, which may hold programs."""
    if isinstance(value, internals.Jaxpr):
        return value.replace(eqns=[_equation(equation) for equation in value.eqns])
    if isinstance(value, internals.ClosedJaxpr):
        return value.replace(jaxpr=_within(value.jaxpr))
    if isinstance(value, tuple) and any(isinstance(x, internals.ClosedJaxpr) for x in value):
        return jax.tree.map(_within, value)
    return value


def on_shoal(function: Callable[..., Any], *arguments: Any) -> Any:
    with jax.default_matmul_precision("highest"):  # some of JAX's rules would otherwise use TF32
        program, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
    results = internals.jaxpr_as_fun(_within(program))(*jax.tree.leaves(arguments))
    return jax.tree.unflatten(jax.tree.structure(shapes), results)
