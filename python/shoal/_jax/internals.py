"""Every name that is not in JAX's stable interface. They are known to be in JAX 0.10 to 0.12."""

import importlib
import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import jax

Aval = Any  # an array's shape, type and sharding
Primitive = Any
Rule = Callable[..., Any]
RuleContext = Any


def _find(module: str, name: str) -> Any:
    try:
        return attrgetter(name)(importlib.import_module(module))
    except (ImportError, AttributeError) as error:
        raise ImportError(
            f"Shoal needs {module}.{name}, which JAX {jax.__version__} lacks. It works with JAX 0.10 to 0.12"
        ) from error


new_primitive = _find("jax.extend.core", "Primitive")
Jaxpr = _find("jax.extend.core", "Jaxpr")
ClosedJaxpr = _find("jax.extend.core", "ClosedJaxpr")
jaxpr_as_fun = _find("jax.extend.core", "jaxpr_as_fun")
Zero = _find("jax.interpreters.ad", "Zero")
is_undefined_primal = _find("jax.interpreters.ad", "is_undefined_primal")
instantiate_zeros = _find("jax.interpreters.ad", "instantiate_zeros")
jvp_rules = _find("jax.interpreters.ad", "primitive_jvps")
transpose_rules = _find("jax.interpreters.ad", "primitive_transposes")
batching_rules = _find("jax.interpreters.batching", "primitive_batchers")
register_lowering = _find("jax.interpreters.mlir", "register_lowering")
lower_fun = _find("jax.interpreters.mlir", "lower_fun")
parse_attribute = _find("jax.interpreters.mlir", "ir.Attribute.parse")
_ShardMapContext = _find("jax._src.sharding_impls", "SPMDAxisContext")


def linalg_primitive(name: str) -> Primitive:
    return _find("jax._src.lax.linalg", f"{name}_p")


def platform_lowerings(platform: str) -> dict[Primitive, Any]:
    """JAX's own table, whose entries have a `rule`."""
    table: dict[Primitive, Any] = _find("jax._src.interpreters.mlir", "_platform_specific_lowerings")[
        platform
    ]
    return table


def lowering_of(primitive: Primitive, platform: str) -> Rule:
    entry = platform_lowerings(platform).get(primitive)
    rule: Rule = (entry or _find("jax._src.interpreters.mlir", "_lowerings")[primitive]).rule
    return rule


def partitions(context: RuleContext) -> int:
    """Among how many devices XLA may yet divide what is being lowered."""
    axes = context.module_context.axis_context
    if isinstance(axes, _ShardMapContext):
        return math.prod(size for name, size in axes.mesh.shape.items() if name not in axes.manual_axes)
    return int(axes.num_devices)


def is_for_export(context: RuleContext) -> bool:
    return bool(context.module_context.lowering_parameters.for_export)


def varying_axes(aval: Aval) -> frozenset[str]:
    """The axes of a `shard_map` along which an array differs."""
    return frozenset(aval.manual_axis_type.varying)


def sharded_axes(aval: Aval) -> tuple[Any, ...]:
    """For each dimension, the explicit mesh axes that it is divided over, or None."""
    return tuple(aval.sharding.spec[dimension] for dimension in range(aval.ndim))
