"""One adapter for each kind of array. A framework's is imported only once one of its arrays is seen."""

import importlib
import sys
from functools import lru_cache

from shoal._frameworks.base import Array, Framework

ARRAY_CLASSES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray", "jax": "Array"}
adapters: dict[str, Framework] = {}


@lru_cache(maxsize=256)
def _package_of(kind: type) -> str | None:
    for package, name in ARRAY_CLASSES.items():
        if package in sys.modules and issubclass(kind, getattr(sys.modules[package], name)):
            return package
    if "jax" in sys.modules and issubclass(kind, sys.modules["jax"].core.Tracer):
        return "jax"
    return None


def package_of(value: Array) -> str | None:
    """None for lists, numbers and whatever else NumPy can make an array of."""
    return _package_of(value.__class__)


def adapter_for(package: str) -> Framework:
    if package not in adapters:
        adapters[package] = importlib.import_module(f"shoal._frameworks.{package}").Adapter()
    return adapters[package]
