"""Hands a public function to torch.compile whole, since Dynamo cannot follow its Python."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def is_compiling() -> bool:
    return "torch" in sys.modules and sys.modules["torch"].compiler.is_dynamo_compiling()


def in_graph(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    from shoal._torch.dynamo import call  # Dynamo runs an import, and does not trace it

    return call(function, args, kwargs)


def standing_for(function: Function, wrapper: Callable[..., Any]) -> Function:
    """With code of its own, because Dynamo limits how often it compiles each code object."""
    wrapper.__code__ = wrapper.__code__.replace(co_name=function.__name__)
    return cast(Function, functools.wraps(function)(wrapper))


def compilable(function: Function) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return in_graph(function, args, kwargs) if is_compiling() else function(*args, **kwargs)

    return standing_for(function, wrapper)
