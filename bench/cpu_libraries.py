"""OpenBLAS and MKL, called from the C loops in lapack_loops.c and compact_loops.c."""

import ctypes
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.accuracy import Array
from bench.problem import Contender, Problem
from shoal._library import openblas_path

LETTERS = {"float32": "s", "float64": "d", "complex64": "c", "complex128": "z"}
COMPLEX_NAMES = {"orgqr": "ungqr", "syev": "heev", "syevd": "heevd"}
LARGEST_COMPACT = 64
MOST_PACKED = 256  # as in compact_loops.c

# For each operation, its function in the C files and the routines that it takes.
Loops = dict[str, tuple[str, ...]]
LOOPS: Loops = {
    "lu_factor": ("lu_factor_loop", "getrf"),
    "solve": ("solve_loop", "getrf", "getrs"),
    "inv": ("inv_loop", "getrf", "getri"),
    "lu_solve": ("lu_solve_loop", "getrs"),
    "solve_triangular": ("solve_triangular_loop", "trtrs"),
    "cholesky": ("cholesky_loop", "potrf"),
    "cho_solve": ("cho_solve_loop", "potrs"),
    "solve_positive": ("solve_positive_loop", "potrf", "potrs"),
    "geqrf": ("geqrf_loop", "geqrf"),
    "orgqr": ("orgqr_loop", "orgqr"),
    "qr": ("qr_loop", "geqrf", "orgqr"),
    "eigh": ("syev_loop", "syev"),
    "eigvalsh": ("syev_loop", "syev"),
    "svd": ("gesvd_loop", "gesvd"),
    "svdvals": ("gesvd_loop", "gesvd"),
    "lstsq": ("gelsd_loop", "gelsd"),
    "syrk": ("syrk_loop", "syrk"),
}
DIVIDING_LOOPS: Loops = {"eigh": ("syevd_loop", "syevd"), "eigvalsh": ("syevd_loop", "syevd")}
GESDD_LOOPS: Loops = {"svd": ("gesdd_loop", "gesdd"), "svdvals": ("gesdd_loop", "gesdd")}
COMPACT_LOOPS: Loops = {
    "lu_factor": ("compact_lu_factor_loop", "gepack", "geunpack", "getrfnp"),
    "solve": ("compact_solve_loop", "gepack", "geunpack", "getrfnp", "trsm"),
    "inv": ("compact_inv_loop", "gepack", "geunpack", "getrfnp", "getrinp"),
    "cholesky": ("compact_cholesky_loop", "gepack", "geunpack", "potrf"),
    "solve_positive": ("compact_solve_positive_loop", "gepack", "geunpack", "potrf", "trsm"),
    "geqrf": ("compact_geqrf_loop", "gepack", "geunpack", "geqrf"),
}


@functools.cache
def _loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        sources, built = Path(__file__).parent.glob("*_loops.c"), Path(folder) / "loops.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", *sources, "-o", built], check=True)
        return ctypes.CDLL(str(built))


@functools.cache
def _mkl() -> ctypes.CDLL:
    """$MKL_RT, or the one that `pip install mkl` puts in the environment."""
    os.environ["MKL_THREADING_LAYER"] = "sequential"
    path = os.environ.get("MKL_RT") or next(Path(sys.prefix).glob("lib/libmkl_rt.so*"), None)
    if path is None:
        raise ModuleNotFoundError("mkl")
    return ctypes.CDLL(str(path))


def _aligned(count: int, type_name: str) -> Array:
    room = np.zeros(count + 16, type_name)
    return room[-room.ctypes.data % 64 // room.itemsize :]


def _contender(problem: Problem, loop: str, at_once: int, *routines: object) -> Contender:
    """Describes the problem as loops.h does."""
    n, results = problem.n, problem.outputs()
    inputs = [np.ascontiguousarray(x.mT) if x.ndim == 3 else x for x in problem.inputs]
    inputs = [x + 1 if x.dtype == np.int32 else x for x in inputs]  # LAPACK's pivots count from 1
    work = at_once * n * (5 * n + problem.right_hand_sides + 128) + 1024 * problem.right_hand_sides
    scratch = [_aligned(work, name) for name in (problem.type, problem.type, problem.real_type, "int32")]
    sizes = [n, problem.right_hand_sides, inputs[0].itemsize, "complex" in problem.type, problem.batch, work]
    kept = [x for x, kind in zip(results, problem.facts.results, strict=True) if kind != "info"]
    groups = [(inputs, 3), (kept, 4), (scratch, 4)]
    addresses = [x[i].ctypes.data if i < len(x) else 0 for x, count in groups for i in range(count)]
    described = (ctypes.c_int64 * (len(sizes) + len(addresses)))(*sizes, *addresses)

    def run() -> object:
        getattr(_loops(), loop)(described, *routines)
        return results, groups  # the arrays must outlive their addresses

    return Contender(run)


def _lapack_peer(problem: Problem, loops: Loops, library: ctypes.CDLL, prefix: str) -> Contender | None:
    if problem.operation not in loops or problem.m != problem.n:
        return None
    loop, *names = loops[problem.operation]
    if "complex" in problem.type:
        names = [COMPLEX_NAMES.get(name, name) for name in names]
    return _contender(
        problem, loop, 1, *(getattr(library, f"{prefix}{LETTERS[problem.type]}{name}_") for name in names)
    )


def openblas_peer(problem: Problem, loops: Loops = LOOPS) -> Contender | None:
    return _lapack_peer(problem, loops, ctypes.CDLL(str(openblas_path())), "scipy_")


def mkl_peer(problem: Problem, loops: Loops = LOOPS) -> Contender | None:
    return _lapack_peer(problem, loops, _mkl(), "")


def mkl_compact_peer(problem: Problem) -> Contender | None:
    is_small_square = problem.m == problem.n <= LARGEST_COMPACT
    if problem.operation not in COMPACT_LOOPS or "complex" in problem.type or not is_small_square:
        return None
    loop, *names = COMPACT_LOOPS[problem.operation]
    routines = [getattr(_mkl(), f"mkl_{LETTERS[problem.type]}{name}_compact") for name in names]
    return _contender(problem, loop, MOST_PACKED, _mkl().mkl_get_format_compact(), *routines)
