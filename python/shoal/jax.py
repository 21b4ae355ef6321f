"""`install()` makes `jax.numpy.linalg`, `jax.scipy.linalg` and `jax.lax.linalg` run on Shoal's kernels."""

import math
from functools import partial
from typing import Any

import jax

from shoal._jax import internals
from shoal._jax.internals import Primitive, Rule, RuleContext
from shoal._jax.lowering import DRIVERS
from shoal._jax.routes import Route, routes
from shoal._routing import is_faster

__all__ = ["install", "uninstall"]

_displaced: dict[
    tuple[Primitive, str], Any
] = {}  # JAX's entries, or None where a platform had none of its own


def _is_faster(route: Route, platform: str, shape: tuple[int, ...]) -> bool:
    return route.core_dims == 1 or is_faster(route.operation, platform, math.prod(shape[:-2]), *shape[-2:])


def _lower(
    route: Route, platform: str, stock: Rule, context: RuleContext, *operands: Any, **parameters: Any
) -> Any:
    avals = context.avals_in
    portable = internals.is_for_export(context)  # it must run where there is no Shoal
    ours = not portable and route.takes(avals, parameters) and _is_faster(route, platform, avals[0].shape)
    return (internals.lower_fun(route.run) if ours else stock)(context, *operands, **parameters)


def install() -> None:
    """Sends JAX's factorisations and triangular solves to Shoal, from now on and in every thread.

    It clears JAX's caches, so that functions that were compiled before change too.
    """
    if _displaced:
        return
    # Whatever this version of JAX lacks is found before anything changes.
    stock = {(p, platform): internals.lowering_of(p, platform) for p in routes() for platform in DRIVERS}
    for (primitive, platform), rule in stock.items():
        _displaced[primitive, platform] = internals.platform_lowerings(platform).get(primitive)
        internals.register_lowering(
            primitive, partial(_lower, routes()[primitive], platform, rule), platform=platform
        )
    jax.clear_caches()


def uninstall() -> None:
    """Gives JAX its own kernels back."""
    if not _displaced:
        return
    for (primitive, platform), entry in _displaced.items():
        if entry is None:
            del internals.platform_lowerings(platform)[primitive]
        else:
            internals.platform_lowerings(platform)[primitive] = entry
    _displaced.clear()
    jax.clear_caches()
