"""What Shoal needs from a kind of array."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from shoal._library import NO_VIEW, OPERATIONS, Context, Options, View

Array = Any
Shape = tuple[int, ...]
Replay = Callable[[Sequence[Array]], Any]  # gives None if the full function has to run


class Input(NamedTuple):
    name: str
    array: Array
    rank: int  # how many trailing dimensions are not batch dimensions


class Output(NamedTuple):
    shape: Shape
    type: str


class Framework(ABC):
    module: ModuleType

    def type_of(self, array: Array) -> str:
        return str(array.dtype.name)

    def default_bits(self) -> int:
        """The width of random numbers whose type is not given."""
        return 32

    def key_words(self, key: Array) -> Array:
        """A random key as a plain array."""
        return key

    def key_like(self, words: Array, key: Array) -> Array:
        """The reverse, for keys made from `key`."""
        return words

    @abstractmethod
    def adopt(self, host: Array, like: Array) -> Array:
        """A NumPy array as one of this kind, beside `like`."""

    @abstractmethod
    def usable(self, name: str, array: Array, type_name: str) -> Array:
        """The array with this type, in a form that Shoal can read: itself, if it already is."""

    @abstractmethod
    def run(
        self,
        operation: str,
        options: Options,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        spare: Array,
    ) -> list[Array]:
        """The outputs, less `info` if the last is missing. `spare`, an input, may become the first."""


class CompilingFramework(Framework):
    """It keeps its own record of the shapes and types for which it has compiled a function."""

    def signature(self, array: Array) -> Hashable:
        return "array"

    @abstractmethod
    def compiled(self, function: Callable[..., Any], name: str, constants: Sequence[int]) -> Replay:
        """The arguments at the places in `constants` are plain values, and the rest are arrays."""


class PointerFramework(Framework):
    """Arrays that Shoal reads and writes directly, by address."""

    @abstractmethod
    def view(self, array: Array) -> View: ...

    @abstractmethod
    def empty(self, output: Output, like: Array) -> Array: ...

    @abstractmethod
    def context(self, like: Array) -> Context:
        """For the array's device, on the current stream."""

    @abstractmethod
    def signature(self, array: Array) -> Hashable | None:
        """All but its address that a call depends on, or None if the array needs more than a replay does."""

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def maker(self, result: Array) -> Callable[[], Array] | None:
        """The quickest way to more arrays like this one, if there is one."""

    def context_maker(self, like: Array) -> Callable[[], Context]:
        """The quickest way to `context(like)` later on. It must not keep the array."""
        context = self.context(like)
        return lambda: context

    def claim(self, array: Array) -> bool:
        """Whether the array may be overwritten, which it then will be."""
        return True

    def run(
        self,
        operation: str,
        options: Options,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        spare: Array,
    ) -> list[Array]:
        like = inputs[0].array
        for other in inputs[1:]:
            if other.array.device != like.device:
                where = f"{inputs[0].name} is on {like.device}, but {other.name} is on {other.array.device}"
                raise ValueError(f"{operation}: {where}")
        context = self.context(like)
        arrays = [given.array for given in inputs]
        rest = [self.empty(output, like) for output in outputs[1:]]
        if spare is not None and tuple(spare.shape) == outputs[0].shape and self.claim(spare):
            with contextlib.suppress(
                ValueError
            ):  # it overlaps itself or another input, and nothing was written
                self.call(context, operation, options, [*arrays, spare, *rest])
                return [spare, *rest]
        results = [self.empty(outputs[0], like), *rest]
        self.call(context, operation, options, arrays + results)
        return results

    def call(self, context: Context, operation: str, options: Options, arrays: list[Array]) -> None:
        absent = [NO_VIEW] * (OPERATIONS[operation].arrays - len(arrays))
        context.call(operation, *options, *map(self.view, arrays), *absent)
