"""Lets torch.compile take a public function whole, and trace it by running it on fake tensors."""

import importlib
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from shoal._frameworks import adapter_for
from shoal._torch.internals import hide_from_dynamo

adapter_for("torch")  # the operator cannot be defined while a graph is being traced


def _constant(symbol: Any) -> float:
    return int(symbol) if isinstance(symbol, torch.SymInt) else float(symbol)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def call_whole(module: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A graph holds no functions, so this one goes by name."""
    args, kwargs = tree_map_only((torch.SymInt, torch.SymFloat), _constant, (args, kwargs))
    return getattr(importlib.import_module(module), name)(*args, **kwargs)


hide_from_dynamo(call_whole)  # after a break in the graph, it runs as it is
