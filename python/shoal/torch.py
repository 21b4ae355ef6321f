"""One line that sends an existing program's `torch.linalg` calls to Shoal: `shoal.torch.install()`."""

import threading
import warnings
from typing import Any

import torch

from shoal._torch import fbgemm, kernels
from shoal._torch.internals import unregister

__all__ = ["install", "uninstall"]

_libraries: list[Any] = []
_lock = threading.Lock()


def install() -> None:
    """Replaces PyTorch's CPU and GPU kernels, and any of FBGEMM's for VBE metadata, in the whole process.

    Results keep PyTorch's conventions. A second call does nothing.
    """
    with _lock, warnings.catch_warnings():
        if _libraries:
            return
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for namespace, register in (("aten", kernels.register), ("fbgemm", fbgemm.register)):
            _libraries.append(torch.library.Library(namespace, "IMPL"))
            register(_libraries[-1])


def uninstall() -> None:
    """Brings back the kernels that `install` replaced. No other thread may be inside one meanwhile."""
    with _lock:
        while _libraries:
            unregister(_libraries.pop())
