"""Kernels for `torch.ops.fbgemm.generate_vbe_metadata`."""

import contextlib
import importlib
from typing import Any

import torch

from shoal._torch.internals import hide_from_dynamo
from shoal._vbe import generate_vbe_metadata

NAME = "generate_vbe_metadata"
NOBAG, OUTPUT_OFFSETS = 5, 9  # places among the arguments


def _kernel(*args: Any) -> Any:
    try:
        return generate_vbe_metadata(*args)
    except (TypeError, ValueError) as error:
        raise RuntimeError(str(error)) from None  # as FBGEMM's checks do


def register(library: Any) -> None:
    with contextlib.suppress(ImportError, OSError):  # absent, or built for another PyTorch
        importlib.import_module("fbgemm_gpu")
    if not hasattr(torch.ops.fbgemm, NAME):
        return
    stock = torch.library.get_kernel(f"fbgemm::{NAME}", "CPU")

    def cpu_kernel(keys: Any, *args: Any) -> Any:
        # FBGEMM's CPU kernel gives these two options meanings that its GPU kernel, and Shoal, do not.
        if args[NOBAG] or any(x is not None for x in args[OUTPUT_OFFSETS:]):
            return stock.call_boxed(keys, *args)
        return _kernel(*args)

    hide_from_dynamo(cpu_kernel)
    hide_from_dynamo(_kernel)
    library.impl(NAME, cpu_kernel, "CPU", with_keyset=True)
    library.impl(NAME, _kernel, "CUDA")
