"""Repeats a call without the Python that planned it.

A function is first run in full. If that came down to one call of the library, straight from its arguments to
its results, then arguments of the same types, shapes and strides need only new results and new addresses.
A framework that compiles gets the whole function to compile instead.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from shoal._dynamo import Function, in_graph, is_compiling, standing_for
from shoal._frameworks import adapters, packages_of_classes
from shoal._frameworks.base import Array, CompilingFramework, PointerFramework, Replay
from shoal._library import Options, Prepared

Builder = Callable[[list[Array]], Any]

MOST_REPLAYS = 256  # for each function
UNSEEN: Any = object()
CONSTANT_TYPES = (bool, int, float, complex, str, type(None))


class Run(NamedTuple):
    operation: str
    options: Options
    inputs: Sequence[Array]
    outputs: Sequence[Array]


_steps: ContextVar[list[Run | None] | None] = ContextVar("steps", default=None)


def note(step: Run | None) -> None:
    """Tells of a call of the library or, with None, of a step that a replay would leave out."""
    if (steps := _steps.get()) is not None:
        steps.append(step)


def _leaves(result: Any) -> Iterator[Array]:
    if isinstance(result, tuple):
        for part in result:
            yield from _leaves(part)
    else:
        yield result


def _builder(result: Any) -> Builder:
    """Arranges arrays as `result` is: one, a tuple of them, or either of those and `info`."""
    kind = type(result)
    if not isinstance(result, tuple):
        return operator.itemgetter(0)
    if not isinstance(result[0], tuple):
        return functools.partial(tuple.__new__, kind)
    first = _builder(result[0])
    return lambda arrays: (first(arrays[:-1]), arrays[-1])


def _with_scalars(build: Builder, places: set[int]) -> Builder:
    return lambda arrays: build([x[()] if place in places else x for place, x in enumerate(arrays)])


def _replay_of(adapter: PointerFramework, arguments: Sequence[Any], run: Run, result: Any) -> Replay | None:
    address, kind = adapter.address, type(run.outputs[0])
    given = {address(x): place for place, x in enumerate(arguments) if type(x) is kind}
    leaves, build = list(_leaves(result)), _builder(result)
    if len(leaves) != len(run.outputs):
        return None
    if scalars := {place for place, x in enumerate(leaves) if isinstance(x, np.generic)}:
        leaves = [run.outputs[place] if place in scalars else x for place, x in enumerate(leaves)]
        build = _with_scalars(build, scalars)
    if any(type(x) is not kind or address(x) != address(y) for x, y in zip(leaves, run.outputs, strict=True)):
        return None
    if any(address(x) not in given for x in run.inputs) or address(leaves[0]) in given:
        return None
    places = [given[address(x)] for x in run.inputs]
    if len(set(places)) < len(given):  # an array gave an option, so its value matters
        return None
    makers: list[Any] = [adapter.maker(leaf) for leaf in leaves]
    if None in makers:
        return None
    context_of = adapter.context_maker(run.inputs[0])
    prepared = Prepared(run.operation, run.options, [adapter.view(x) for x in (*run.inputs, *run.outputs)])
    call, record, make = prepared.call_at, prepared.address, operator.call
    inputs_of = operator.itemgetter(*places if len(places) > 1 else [slice(places[0], places[0] + 1)])

    def replay(arguments: Sequence[Array], _kept: Prepared = prepared) -> Any:
        results = [*map(make, makers)]
        failed = call(context_of().handle, record, *map(address, (*inputs_of(arguments), *results)))
        return None if failed else build(results)

    return replay


def _can_be_told_apart(adapter: PointerFramework, arguments: Sequence[Any]) -> bool:
    """Whether the arrays' addresses say which is which."""
    addresses = [adapter.address(x) for x in arguments if type(x) is type(arguments[0])]
    return all(addresses) and len(set(addresses)) == len(addresses)


def _on_flat_arguments(function: Function, args: Sequence[Any], kwargs: dict[str, Any]) -> Callable[..., Any]:
    """The first argument may be a pair, such as factors and their pivots."""
    if type(args[0]) is not tuple:
        return functools.partial(function, **kwargs)
    count = len(args[0])
    return lambda *arguments: function(arguments[:count], *arguments[count:], **kwargs)


def replayed(function: Function) -> Function:
    replays: dict[object, Replay | None] = {}

    def record(adapter: Any, key: object, arguments: Sequence[Any], args: Any, kwargs: Any) -> Any:
        constants = [place for place, x in enumerate(arguments) if type(x) is not type(arguments[0])]
        if any(type(x) not in CONSTANT_TYPES for x in (*(arguments[i] for i in constants), *kwargs.values())):
            return function(*args, **kwargs)
        if len(replays) >= MOST_REPLAYS:
            replays.clear()
        if isinstance(adapter, CompilingFramework):
            replay = adapter.compiled(
                _on_flat_arguments(function, args, kwargs), function.__name__, constants
            )
            compiled = replay(arguments)
            result = function(*args, **kwargs) if compiled is None else compiled
            replays[key] = None if compiled is None else replay
            return result
        steps: list[Run | None] = []
        token = _steps.set(steps)
        try:
            result = function(*args, **kwargs)
        finally:
            _steps.reset(token)
        if _can_be_told_apart(adapter, arguments):
            run = steps[0] if len(steps) == 1 else None
            replays[key] = run and _replay_of(adapter, arguments, run, result)
        return result

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if is_compiling():
            return in_graph(function, args, kwargs)
        arguments = (*args[0], *args[1:]) if args and type(args[0]) is tuple else args
        kind = type(arguments[0]) if arguments else None
        adapter: Any = adapters.get(packages_of_classes.get(kind, ""))
        if adapter is None:
            return function(*args, **kwargs)
        parts: list[object] = [len(args)]
        for x in arguments:
            if type(x) is not kind:
                parts.append((x, type(x)))
            elif (signature := adapter.signature(x)) is not None:
                parts.append(signature)
            else:
                return function(*args, **kwargs)
        key = (*parts, *kwargs.items(), *map(type, kwargs.values())) if kwargs else tuple(parts)
        try:
            replay = replays.get(key, UNSEEN)
        except TypeError:  # such as a list
            replay = None
        if replay is UNSEEN:
            return record(adapter, key, arguments, args, kwargs)
        result = replay and replay(arguments)
        return function(*args, **kwargs) if result is None else result

    return standing_for(function, wrapper)
