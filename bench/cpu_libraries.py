"""OpenBLAS and MKL, called from the C loops in loops.c."""

import ctypes
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.problem import Contender, Problem
from shoal._library import openblas_path

LETTERS = {"float32": "s", "float64": "d", "complex64": "c", "complex128": "z"}
LOOPED = ["lu_factor", "solve", "inv", "lu_solve", "solve_triangular"]  # as loops.c numbers them
LARGEST_COMPACT = 64


@functools.cache
def _loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("loops.c"), Path(folder) / "loops.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", built], check=True)
        return ctypes.CDLL(str(built))


@functools.cache
def _mkl() -> ctypes.CDLL:
    """$MKL_RT, or the one that `pip install mkl` puts in the environment."""
    os.environ["MKL_THREADING_LAYER"] = "sequential"
    path = os.environ.get("MKL_RT") or next(Path(sys.prefix).glob("lib/libmkl_rt.so*"), None)
    if path is None:
        raise ModuleNotFoundError("mkl")
    return ctypes.CDLL(str(path))


def _contender(problem: Problem, loop: str, scratch_matrices: int, *routines: object) -> Contender:
    n, solves = problem.n, "solve" in problem.operation
    a, b = (np.ascontiguousarray(x.mT) for x in (problem.inputs[0], problem.inputs[-1]))
    pivots = problem.inputs[1] + 1 if problem.operation == "lu_solve" else problem.empty(n, type_name="int32")
    scratch = np.zeros(scratch_matrices * n * (n + problem.right_hand_sides + 64) + 16, problem.type)
    arrays = [a, b, np.empty_like(b), scratch[-scratch.ctypes.data % 64 // scratch.itemsize :], pivots]
    addresses = [x.ctypes.data if solves or index != 1 else 0 for index, x in enumerate(arrays)]
    sizes = [LOOPED.index(problem.operation), n, problem.right_hand_sides, a.itemsize, problem.batch]
    described = (ctypes.c_int64 * 10)(*sizes, *addresses)
    return Contender(lambda: (getattr(_loops(), loop)(described, *routines), arrays))


def _lapack_peer(problem: Problem, library: ctypes.CDLL, prefix: str) -> Contender | None:
    if problem.operation not in LOOPED:
        return None
    names = [f"{prefix}{LETTERS[problem.type]}{name}_" for name in ("getrf", "getrs", "getri", "trtrs")]
    return _contender(problem, "lapack_loop", 1, *(getattr(library, name) for name in names))


def openblas_peer(problem: Problem) -> Contender | None:
    return _lapack_peer(problem, ctypes.CDLL(str(openblas_path())), "scipy_")


def mkl_peer(problem: Problem) -> Contender | None:
    return _lapack_peer(problem, _mkl(), "")


def mkl_compact_peer(problem: Problem) -> Contender | None:
    if problem.operation not in LOOPED[:3] or "complex" in problem.type or problem.n > LARGEST_COMPACT:
        return None
    names = ("gepack", "geunpack", "getrfnp", "getrinp", "trsm")
    routines = [getattr(_mkl(), f"mkl_{LETTERS[problem.type]}{name}_compact") for name in names]
    return _contender(problem, "compact_loop", 256, _mkl().mkl_get_format_compact(), *routines)
