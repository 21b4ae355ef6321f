"""Lets torch.compile take a public function whole, and trace it by running it on fake tensors."""

import importlib
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from shoal._frameworks import adapter_for
from shoal._torch.internals import hide_from_dynamo

adapter_for("torch")  # the operator cannot be defined while a graph is being traced


def _constant(symbol: Any) -> float:
    return int(symbol) if isinstance(symbol, torch.SymInt) else float(symbol)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call_whole(module: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A graph holds no functions, so this one goes by name."""
    args, kwargs = tree_map_only((torch.SymInt, torch.SymFloat), _constant, (args, kwargs))
    return getattr(importlib.import_module(module), name)(*args, **kwargs)


hide_from_dynamo(_call_whole)  # after a break in the graph, it runs as it is


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _call_outside(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return function(*args, **kwargs)


def call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A call on lists or NumPy arrays alone breaks the graph, and gives what it always does."""
    if any(isinstance(x, (torch.Tensor, torch.device)) for x in tree_leaves((args, kwargs))):
        return _call_whole(function.__module__, function.__name__, args, kwargs)
    return _call_outside(function, args, kwargs)
