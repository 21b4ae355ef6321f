"""What the random functions share: their arguments as arrays of one framework, and the call itself."""

import importlib
import math
import numbers
import operator
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shoal._frameworks import adapter_for, package_of
from shoal._frameworks.base import Array, Input, Output, Shape
from shoal._library import MAX_DIMS, Options

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("float16", "bfloat16", "float32", "float64")
REALS = (*FLOATS, *INTEGERS, "bool")


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real)


def _is_traced(value: object) -> bool:
    return package_of(value) == "jax" and isinstance(value, sys.modules["jax"].core.Tracer)


def _on_host(value: object) -> Array:
    """Integers take 32 bits if they can, since JAX may have no more."""
    host = np.asanyarray(value)
    if host.dtype.kind == "f" and isinstance(value, list | tuple):
        entries = np.array(value, object).ravel()  # NumPy makes floats of no integers, and of 1 beside 2**63
        if all(isinstance(entry, int) and entry >= 0 for entry in entries):
            host = np.array(value, np.uint64 if entries.size else np.int32)
    if host.dtype.kind in "iu" and host.itemsize == 8 and host.size:
        for narrow in (np.int32, np.uint32):
            if np.iinfo(narrow).min <= int(host.min()) and int(host.max()) <= np.iinfo(narrow).max:
                return host.astype(narrow)
    return host


class Draw:
    """One call. Its arrays go where the first of `values` that belongs to a framework is."""

    def __init__(self, function: str, offset: Array = 0, **values: object) -> None:
        self.function = function
        self.offset = offset if _is_traced(offset) else self.integer("offset", offset, 0, 2**64)
        if _is_traced(offset):
            values["offset"] = offset
        owners = [name for name, value in values.items() if package_of(value) not in (None, "numpy")]
        self.owner = owners[0] if owners else next(iter(values))
        self.like = values[self.owner]
        self.package = package_of(self.like) or "numpy"
        self.framework = adapter_for(self.package)

    def array(self, name: str, value: Array, types: Sequence[str], as_type: str = "") -> Array:
        """`value`, which must have one of `types`, in the framework and converted to any `as_type`."""
        found = package_of(value)
        if found not in (None, self.package) and (found, self.package) != ("numpy", "jax"):
            raise TypeError(
                f"{self.function}: {self.owner} is a {self.package} array, but {name} is a {found} array"
            )
        if found != self.package:
            host = _on_host(value)
            self._check_type(name, host.dtype.name, types)
            value = self.framework.adopt(host, self.like)
            if host.dtype.kind in "iu" and self.framework.type_of(value) != host.dtype.name:
                raise ValueError(f"{self.function}: {name} needs 64 bits, which JAX has only with x64")
        type_name = self.framework.type_of(value)
        self._check_type(name, type_name, types)
        return self.framework.usable(name, value, as_type or type_name)

    def _check_type(self, name: str, type_name: str, types: Sequence[str]) -> None:
        if type_name not in types:
            raise TypeError(f"{self.function}: {name} has type {type_name}, expected {', '.join(types)}")

    def keys(self, key: Array) -> Array:
        if package_of(key) is None:
            words = self.words("key", key)
        else:
            words = self.array("key", adapter_for(str(package_of(key))).key_words(key), ["uint32"])
        if tuple(words.shape[-1:]) != (2,):
            raise ValueError(f"{self.function}: key has the shape {tuple(words.shape)}, expected [..., 2]")
        return words

    def words(self, name: str, value: Array) -> Array:
        """As uint32. Arrays wrap, as in a cast; numbers and lists must fit 32 bits."""
        if package_of(value) is None:
            value = _on_host(value).tolist()
            for number in np.array(value, object).flat:
                self.integer(name, number, -(2**31), 2**32)
            value = np.array(value, np.int64).astype(np.uint32).tolist()
        return self.array(name, value, INTEGERS, "uint32")

    def integer(self, name: str, value: Any, least: int, end: int) -> int:
        try:
            number = operator.index(value)
        except TypeError:
            message = f"{self.function}: {name} has type {type(value).__name__}, expected an integer"
            raise TypeError(message) from None
        if not least <= number < end:
            raise ValueError(f"{self.function}: {name} is {number}, expected {least} to {end - 1}")
        return number

    def _started(self, keys: Array, count: int) -> tuple[Array, int]:
        """The keys and the C function's offset. JAX compiles that, so there the keys carry it as data."""
        offset = self.offset
        if _is_traced(offset):
            offset = self.array("offset", offset, INTEGERS)
            if offset.ndim:
                raise ValueError(f"{self.function}: offset has the shape {offset.shape}, expected a scalar")
        elif self.package != "jax" or offset == 0:
            return keys, offset
        elif offset + count > 2**64:
            raise ValueError(
                f"{self.function}: {count} values from offset {offset} pass the stream's end at 2^64"
            )
        return importlib.import_module("shoal._jax.streams").keys_from(keys, offset), 0

    def takes_offset(self) -> bool:
        return _is_traced(self.offset) or self.offset != 0

    def shape(self, value: Any) -> Shape:
        extents = value if np.iterable(value) else [value]
        return tuple(self.integer("an extent", extent, 0, 2**63) for extent in extents)

    def result_type(self, dtype: Any, kind: str, types: Sequence[str]) -> str:
        """With no `dtype`, or Python's own float or int, the default of this `kind`."""
        if dtype is None or (dtype is float and kind == "float") or (dtype is int and kind == "int"):
            return f"{kind}{self.framework.default_bits()}"
        named = isinstance(dtype, str) and dtype in types
        is_torch = type(dtype).__module__ == "torch"
        name = str(dtype).removeprefix("torch.") if named or is_torch else np.dtype(dtype).name
        self._check_type("the result", name, types)
        return name

    def broadcast(self, shapes: Mapping[str, Shape]) -> Shape:
        try:
            return np.broadcast_shapes(*shapes.values())
        except ValueError:
            named = ", ".join(f"{name} {tuple(shape)}" for name, shape in shapes.items())
            raise ValueError(f"{self.function}: the shapes do not broadcast: {named}") from None

    def sample(
        self,
        operation: str,
        options: Options,
        keys: Array,
        shape: Shape,
        type_name: str,
        core: Shape = (),
        **parameters: Array,
    ) -> Array:
        """Values of `shape` for each key, each value being an array of the shape `core`.

        `options` are those that follow the offset.
        """
        batch = tuple(keys.shape[:-1])
        whole = batch + shape
        for name, array in parameters.items():
            if self.broadcast({name: array.shape, "the result": whole}) != whole:
                message = f"{name} has the shape {tuple(array.shape)}, which does not broadcast to {whole}"
                raise ValueError(f"{self.function}: {message}")
        taken = whole
        if len(whole) + len(core) >= MAX_DIMS:
            taken = (math.prod(batch), math.prod(shape))
            keys = keys.reshape(taken[0], 2)
        keys, start = self._started(keys, math.prod(shape))
        arrays = {"key": keys} | {name: self._aligned(x, whole, taken) for name, x in parameters.items()}
        return self._run(
            operation, (start, *options), arrays, [Output(taken + core, type_name)], whole + core
        )[0]

    def blocks(self, operation: str, results: Sequence[Shape], **words: Array) -> list[Array]:
        """The block function of broadcast arrays. `results` are what follows their common shape."""
        cores = {name: (2,) if name == "key" else () for name in words}
        whole = self.broadcast({name: x.shape[: x.ndim - len(cores[name])] for name, x in words.items()})
        taken = whole if len(whole) < MAX_DIMS else (math.prod(whole),)
        arrays = {
            name: self._aligned(x, whole + cores[name], taken + cores[name]) for name, x in words.items()
        }
        outputs = [Output(taken + core, "uint32") for core in results]
        return self._run(operation, (), arrays, outputs, whole + results[0])

    def _aligned(self, array: Array, whole: Shape, taken: Shape) -> Array:
        """With as many dimensions as the result, so that the one that JAX's vmap adds lines up too."""
        if taken != whole:
            return self.framework.module.broadcast_to(array, whole).reshape(taken)
        return array if array.ndim == len(whole) else array[(None,) * (len(whole) - array.ndim)]

    def _run(
        self,
        operation: str,
        options: Options,
        arrays: Mapping[str, Array],
        outputs: list[Output],
        shape: Shape,
    ) -> list[Array]:
        inputs = [Input(name, array, array.ndim) for name, array in arrays.items()]
        results = self.framework.run(operation, options, inputs, outputs, None)
        return results if outputs[0].shape == shape else [result.reshape(shape) for result in results]
