"""Linear algebra on many matrices at once.

NumPy, PyTorch, JAX or CuPy arrays go in, with any batch dimensions and strides, and the same kind comes out
on the same device. A matrix that fails gets NaN results and harms no other. To learn of it, pass
`return_info=True`, which makes the result `(result, info)`, or `check=True`, which waits and raises
`numpy.linalg.LinAlgError`.
"""

import importlib
from types import ModuleType

from shoal import random
from shoal._cholesky import cho_solve, cholesky
from shoal._eigh import EighResult, eigh, eigvalsh
from shoal._library import devices, version
from shoal._lu import (
    SlogdetResult,
    det,
    inv,
    lu_factor,
    lu_solve,
    pivots_to_permutation,
    slogdet,
    solve_triangular,
)
from shoal._precompile import precompile
from shoal._qr import QRResult, geqrf, orgqr, qr, ungqr
from shoal._solve import solve
from shoal._svd import LstsqResult, SVDResult, lstsq, pinv, svd, svdvals
from shoal._syrk import syrk
from shoal._vbe import VBEMetadata, generate_vbe_metadata, vbe_metadata

__version__ = version()
__all__ = [
    "EighResult",
    "LstsqResult",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "VBEMetadata",
    "cho_solve",
    "cholesky",
    "det",
    "devices",
    "eigh",
    "eigvalsh",
    "generate_vbe_metadata",
    "geqrf",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "orgqr",
    "pinv",
    "pivots_to_permutation",
    "precompile",
    "qr",
    "random",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "syrk",
    "ungqr",
    "vbe_metadata",
]


def __getattr__(name: str) -> ModuleType:
    """`shoal.jax` and `shoal.torch` import their frameworks, and so wait until they are used."""
    if name in ("jax", "torch"):
        return importlib.import_module(f"shoal.{name}")
    raise AttributeError(f"module 'shoal' has no attribute {name!r}")
