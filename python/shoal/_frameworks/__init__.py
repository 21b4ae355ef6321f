"""One adapter for each kind of array. A framework's is imported only once one of its arrays is seen."""

import importlib
import os
import sys
import threading
from functools import lru_cache

from shoal._frameworks.base import Array, Framework
from shoal._frameworks.shapes import Placeholder

ARRAY_CLASSES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray", "jax": "Array"}
adapters: dict[str, Framework] = {}
packages_of_classes: dict[object, str] = {}  # for the plain classes whose calls can be replayed


@lru_cache(maxsize=256)
def _package_of(kind: type) -> str | None:
    if kind is Placeholder:
        return "shapes"
    if "jax" in sys.modules and issubclass(kind, sys.modules["jax"].core.Tracer):
        return "jax"
    for package, name in ARRAY_CLASSES.items():
        if package in sys.modules and issubclass(kind, getattr(sys.modules[package], name)):
            # JAX's public class is abstract. In the others, a subclass may do more than hold memory.
            if package == "jax" or kind is getattr(sys.modules[package], name):
                packages_of_classes[kind] = package
            return package
    return None


def package_of(value: Array) -> str | None:
    """None for lists, numbers and whatever else NumPy can make an array of."""
    return _package_of(value.__class__)


# A child would wait for ever for a module that another of its parent's threads was importing.
_importing = threading.RLock()
os.register_at_fork(
    before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_importing.release
)


def adapter_for(package: str) -> Framework:
    if package not in adapters:
        with _importing:
            module = importlib.import_module(f"shoal._frameworks.{package}")
        adapters[package] = module.Adapter()
    return adapters[package]
