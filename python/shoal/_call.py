"""What every public function does: agree on a framework and a type, broadcast, run, and report failures."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shoal._frameworks import adapter_for, package_of
from shoal._frameworks.base import Array, Input, Output, Shape
from shoal._library import MAX_DIMS, Options
from shoal._replay import Run, note

INFO_MEANINGS = {
    -1: "has a NaN or an Inf, or overflows when factored",
    -2: "did not converge",
    -3: "has a pivot that is not a row number (pivots are 0-based)",
}
REAL_TYPES = {"float32": "float32", "float64": "float64", "complex64": "float32", "complex128": "float64"}
SINGLE_TYPES = ("float16", "bfloat16", "float32", "complex32", "complex64")


def _is_integer(type_name: str) -> bool:
    return type_name.startswith(("int", "uint"))


@lru_cache(maxsize=256)
def _common_type(types: tuple[str, ...]) -> str | None:
    """As numpy.linalg chooses it, and None if there is none."""
    if not all(t in SINGLE_TYPES or t in REAL_TYPES or t == "bool" or _is_integer(t) for t in types):
        return None
    single = all(t in SINGLE_TYPES for t in types)
    if any(t.startswith("complex") for t in types):
        return "complex64" if single else "complex128"
    return "float32" if single else "float64"


def scalar_if_alone(array: Array) -> Array:
    """NumPy gives one matrix's determinant or rank as a scalar."""
    return array[()] if isinstance(array, np.ndarray) and array.ndim == 0 else array


class Call:
    """One call's arguments, as arrays of one framework. All but `pivots` are given one floating type."""

    def __init__(self, operation: str, **values: object) -> None:
        self.operation = operation  # as messages name it
        self.function = operation  # of the C library
        self.bad_pivot = "is singular: pivot {} is exactly zero"  # what a positive `info` means
        self.arrays = self._adopt(values)
        types = {name: self.framework.type_of(array) for name, array in self.arrays.items()}
        pivot_type = types.pop("pivots", None)
        common = _common_type(tuple(types.values()))
        if common is None:
            name = next(name for name, found in types.items() if _common_type((found,)) is None)
            expected = "a real or complex type of at most double precision"
            raise TypeError(f"{operation}: {name} has type {types[name]}, expected {expected}")
        self.type = common
        for name in types:
            self.arrays[name] = self.framework.usable(name, self.arrays[name], common)
        if pivot_type is not None:
            self.arrays["pivots"] = self._narrow(self.arrays["pivots"], pivot_type)

    def _adopt(self, values: dict[str, Array]) -> dict[str, Array]:
        packages = {name: package_of(value) for name, value in values.items()}
        owner = next((name for name, found in packages.items() if found not in (None, "numpy")), None)
        package = packages[owner] if owner else "numpy"
        self.framework = adapter_for(str(package))
        for name, found in packages.items():
            if found == package:
                continue
            if found is not None and (found, package) != ("numpy", "jax"):
                raise TypeError(
                    f"{self.operation}: {owner} is a {package} array, but {name} is a {found} array"
                )
            host = np.asanyarray(values[name])
            if owner:  # what is wrong with it must not be lost on the way
                host = Call(self.operation, **{name: host}).arrays[name]
            values[name] = self.framework.adopt(host, values[owner] if owner else None)
        return values

    def _narrow(self, pivots: Array, type_name: str) -> Array:
        if not _is_integer(type_name) and 0 not in pivots.shape:
            raise TypeError(f"{self.operation}: pivots has type {type_name}, expected integers")
        if type_name != "int32":  # a pivot that is out of range must stay so
            pivots = self.framework.usable("pivots", pivots, "int64").clip(-1, 2**31 - 1)
        return self.framework.usable("pivots", pivots, "int32")

    def require_finite(self) -> None:
        note(None)
        for name, array in self.arrays.items():
            if not self.framework.module.isfinite(array).all():
                raise ValueError(f"{self.operation}: {name} has a NaN or an Inf")

    def input(self, name: str, rank: int = 2) -> Input:
        array = self.arrays[name]
        if array.ndim < rank:
            message = f"{self.operation}: {name} has {array.ndim} dimensions, expected at least {rank}"
            raise np.linalg.LinAlgError(message)
        return Input(name, array, rank)

    def square(self, name: str) -> Input:
        matrices = self.input(name)
        rows, columns = matrices.array.shape[-2:]
        if rows != columns:
            raise np.linalg.LinAlgError(
                f"{self.operation}: {name} is {rows}×{columns}, expected a square matrix"
            )
        return matrices

    def right_hand_sides(self, rows: int) -> Input:
        """As in NumPy, `b` is a vector only if it has one dimension."""
        given = self.input("b", 1).array
        b = given[:, None] if given.ndim == 1 else given
        if b.shape[-2] != rows:
            hint = "; a batch of vectors is b[..., None]" if b.shape[-1] == rows else ""
            raise ValueError(f"{self.operation}: b has {b.shape[-2]} rows, expected {rows}{hint}")
        return Input("b", b, 2)

    def shaped_like_b(self, x: Array) -> Array:
        return x[..., 0] if self.arrays["b"].ndim == 1 else x

    def batch_of(self, inputs: Sequence[Input]) -> Shape:
        shapes = [tuple(array.shape[: array.ndim - rank]) for _, array, rank in inputs]
        if shapes.count(shapes[0]) == len(shapes):
            return shapes[0]
        try:
            return np.broadcast_shapes(*shapes)
        except ValueError:
            named = ", ".join(f"{given.name} {shape}" for given, shape in zip(inputs, shapes, strict=True))
            raise ValueError(f"{self.operation}: the batch shapes do not broadcast: {named}") from None

    def run(
        self,
        inputs: Sequence[Input],
        results: Sequence[tuple[Shape, str]],
        *,
        options: Options = (),
        spare: Array = None,
        with_info: bool = False,
    ) -> list[Array]:
        """Arrays with the shapes and types in `results`, behind the batch dimensions, and then any `info`."""
        batch = self.batch_of(inputs)
        if with_info:
            results = [*results, ((), "int32")]
        outputs = [Output(batch + shape, type_name) for shape, type_name in results]
        if len(batch) <= MAX_DIMS - 2:
            arrays = self.framework.run(self.function, options, inputs, outputs, spare)
            note(Run(self.function, options, [given.array for given in inputs], arrays))
            return arrays
        note(None)  # flattening may or may not copy
        flat = self.run([self._flattened(given, batch) for given in inputs], results, options=options)
        return [array.reshape(output.shape) for array, output in zip(flat, outputs, strict=True)]

    def solve(
        self, matrix: Sequence[Input], options: Options, overwrite: bool, with_info: bool
    ) -> tuple[Array, Array]:
        """The solutions for `b` of a square system, and what `finish` takes as `info`."""
        b = self.right_hand_sides(matrix[0].array.shape[-1])
        types = [(tuple(b.array.shape[-2:]), self.type)]
        spare = b.array if overwrite else None
        results = self.run([*matrix, b], types, options=options, spare=spare, with_info=with_info)
        return self.shaped_like_b(results[0]), results[-1]

    def _flattened(self, given: Input, batch: Shape) -> Input:
        core = tuple(given.array.shape[-given.rank :])
        whole = self.framework.module.broadcast_to(given.array, batch + core)
        return given._replace(array=whole.reshape(math.prod(batch), *core))

    def finish(self, result: object, info: Array, check: bool, return_info: bool) -> Array:
        if check:
            note(None)
        if check and info.any():
            codes = np.array(info.tolist())
            index = tuple(int(i) for i in np.argwhere(codes)[0])
            code = int(codes[index])
            which = f"matrix {index[0] if len(index) == 1 else index}" if index else "the matrix"
            meaning = INFO_MEANINGS.get(code, self.bad_pivot.format(code))
            raise np.linalg.LinAlgError(f"{self.operation}: {which} {meaning}")
        return (result, info) if return_info else result
