"""cuBLAS's batched routines, and a loop over cuSOLVER, called directly.

They get column-major input, their arrays of pointers and a copy to overwrite, all before the clock starts.
"""

import ctypes
import functools
import importlib
from ctypes import byref, c_int, c_void_p

import numpy as np

from bench.accuracy import Array
from bench.problem import Contender, Problem

LETTERS = {"float32": "S", "float64": "D", "complex64": "C", "complex128": "Z"}
LARGEST_MATINV = 32
SMALLEST_FOR_CUSOLVER = 256


class Library:
    def __init__(self, file: str, prefix: str, create: str) -> None:
        importlib.import_module("torch").linalg.det(importlib.import_module("torch").eye(4, device="cuda"))
        self.library, self.prefix, self.handle = ctypes.CDLL(file), prefix, c_void_p()
        getattr(self.library, create)(byref(self.handle))

    def __call__(self, problem: Problem, routine: str, *arguments: object) -> None:
        name = self.prefix + LETTERS[problem.type] + routine
        passed = [c_void_p(x.data_ptr()) if hasattr(x, "data_ptr") else x for x in arguments]
        if status := getattr(self.library, name)(self.handle, *passed):
            raise RuntimeError(f"{name} gave status {status}")


@functools.cache
def _libraries() -> tuple[Library, Library]:
    """By the names under which PyTorch has loaded them."""
    major = int(importlib.import_module("torch").version.cuda.split(".")[0])
    return (
        Library(f"libcublas.so.{major}", "cublas", "cublasCreate_v2"),
        Library(f"libcusolver.so.{major - 1}", "cusolverDn", "cusolverDnCreate"),
    )


def _pointers(problem: Problem, x: Array) -> Array:
    return (
        problem.module.arange(problem.batch, device=problem.device) * (x.nbytes // problem.batch)
        + x.data_ptr()
    )


def cublas_peer(problem: Problem, small_inverse: bool = False) -> Contender | None:
    call, n, batch, operation = (
        functools.partial(_libraries()[0], problem),
        problem.n,
        problem.batch,
        problem.operation,
    )
    if "det" in operation or (small_inverse and (operation != "inv" or n > LARGEST_MATINV)):
        return None
    originals = [x.mT.contiguous() for x in (problem.inputs[0], problem.inputs[-1])]
    work = [x.clone() for x in originals]
    a, b = (_pointers(problem, x) for x in work)
    pivots = problem.inputs[1] + 1 if operation == "lu_solve" else problem.empty(n, type_name="int32")
    info, one, columns = problem.empty(type_name="int32"), np.ones(1, problem.type), problem.right_hand_sides

    def run() -> None:
        if small_inverse:
            call("matinvBatched", n, a, n, b, n, info, batch)
        elif operation in ("lu_factor", "solve", "inv"):
            call("getrfBatched", n, a, n, pivots, info, batch)
        if operation in ("solve", "lu_solve"):
            call("getrsBatched", 0, n, columns, a, n, pivots, b, n, byref(c_int()), batch)
        elif operation == "inv" and not small_inverse:
            call("getriBatched", n, a, n, pivots, b, n, info, batch)
        elif operation == "solve_triangular":  # left, upper, not transposed, not unit
            call("trsmBatched", 0, 1, 0, 0, n, columns, c_void_p(one.ctypes.data), a, n, b, n, batch)
        problem.waited()

    return Contender(run, lambda: [x.copy_(original) for x, original in zip(work, originals, strict=True)])


def cusolver_peer(problem: Problem) -> Contender | None:
    if problem.operation not in ("lu_factor", "solve") or problem.n < SMALLEST_FOR_CUSOLVER:
        return None
    call, n, size = functools.partial(_libraries()[1], problem), problem.n, c_int()
    originals = [x.mT.contiguous() for x in problem.inputs]
    work = [x.clone() for x in originals]
    call("getrf_bufferSize", n, n, work[0], n, byref(size))
    scratch, pivots = work[0].new_empty(size.value), problem.empty(n + 1, type_name="int32")[0]
    systems = list(zip(*work, strict=True))

    def run() -> None:
        for a, *b in systems:
            call("getrf", n, n, a, n, scratch, pivots, pivots[n:])
            if b:
                call("getrs", 0, n, problem.right_hand_sides, a, n, pivots, b[0], n, pivots[n:])
        problem.waited()

    return Contender(run, lambda: [x.copy_(original) for x, original in zip(work, originals, strict=True)])
