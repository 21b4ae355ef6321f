"""cuBLAS's and cuSOLVER's batched routines, called directly.

They get column-major input, their arrays of pointers and a copy to overwrite, all before the clock starts.
"""

import contextlib
import ctypes
import functools
import importlib
from collections.abc import Callable
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p
from dataclasses import replace

import numpy as np

from bench.accuracy import Array
from bench.problem import SMALLEST_BATCH, Contender, Problem

LETTERS = {"float32": "S", "float64": "D", "complex64": "C", "complex128": "Z"}
DATA_TYPES = {"float32": 0, "float64": 1, "complex64": 4, "complex128": 5}  # cudaDataType
JOBS = {"eigvalsh": 0, "eigh": 1}  # cusolverEigMode_t
SVD_JOBS = {"svdvals": 0, "svd": 1}
LOWER, UPPER = range(2)
PLAIN, TRANSPOSED = range(2)
LEFT = NON_UNIT = 0
MOST_SCRATCH = 4 << 30
LARGEST_MATINV = 32
LARGEST_JACOBI = 32  # of syevjBatched and gesvdjBatched
# Past these sizes, a batch that occupies the GPU takes too long.
LARGEST_GESVDA = 128
LARGEST_GELS = 256
CUBLAS_STEPS = {
    "lu_factor": ["getrfBatched"],
    "solve": ["getrfBatched", "getrsBatched"],
    "inv": ["getrfBatched", "getriBatched"],
    "lu_solve": ["getrsBatched"],
    "solve_triangular": ["trsmBatched"],
    "geqrf": ["geqrfBatched"],
    "lstsq": ["gelsBatched"],  # by QR alone: it needs full rank, and gives no singular values
    "syrk": ["gemmStridedBatched"],
}
CHOLESKY_STEPS = {
    "cholesky": ["potrfBatched"],
    "cho_solve": ["potrsBatched"],
    "solve_positive": ["potrfBatched", "potrsBatched"],
}


class Library:
    def __init__(self, file: str, prefix: str, create: str) -> None:
        importlib.import_module("torch").linalg.det(importlib.import_module("torch").eye(4, device="cuda"))
        self.library, self.prefix, self.handle = ctypes.CDLL(file), prefix, c_void_p()
        getattr(self.library, create)(byref(self.handle))

    def call(self, routine: str, *arguments: object) -> None:
        passed = [c_void_p(x.data_ptr()) if hasattr(x, "data_ptr") else x for x in arguments]
        if status := getattr(self.library, self.prefix + routine)(*passed):
            raise RuntimeError(f"{self.prefix}{routine} gave status {status}")

    def __call__(self, problem: Problem, routine: str, *arguments: object) -> None:
        """The routine for the problem's type."""
        self.call(LETTERS[problem.type] + routine, self.handle, *arguments)


@functools.cache
def libraries() -> tuple[Library, Library]:
    """By the names under which PyTorch has loaded them."""
    major = int(importlib.import_module("torch").version.cuda.split(".")[0])
    return (
        Library(f"libcublas.so.{major}", "cublas", "cublasCreate_v2"),
        Library(f"libcusolver.so.{major - 1}", "cusolverDn", "cusolverDnCreate"),
    )


@functools.cache
def _default_settings(kind: str) -> c_void_p:
    settings = c_void_p()
    libraries()[1].call("Create" + kind, byref(settings))
    return settings


def _pointers(problem: Problem, x: Array) -> Array:
    steps = problem.module.arange(problem.batch, device=problem.device)
    return steps * (x.nbytes // problem.batch) + x.data_ptr()


class Copies:
    """Column-major copies of the first and last inputs, which a peer may overwrite."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.originals = [x.mT.contiguous() for x in (problem.inputs[0], problem.inputs[-1])]
        self.a, self.b = (x.clone() for x in self.originals)

    def _restore(self) -> None:
        self.a.copy_(self.originals[0])
        self.b.copy_(self.originals[1])

    def contender(self, run: Callable[[], object]) -> Contender:
        return Contender(lambda: self.problem.waited(run()), self._restore)


def cublas_peer(problem: Problem) -> Contender | None:
    if problem.operation not in CUBLAS_STEPS or (problem.operation == "lstsq" and problem.n > LARGEST_GELS):
        return None
    if problem.operation == "lu_factor" and problem.rows:  # getrfBatched takes only squares
        return None
    m, n, batch, columns, work = (
        problem.m,
        problem.n,
        problem.batch,
        problem.right_hand_sides,
        Copies(problem),
    )
    a, b = _pointers(problem, work.a), _pointers(problem, work.b)
    pivots = problem.inputs[1] + 1 if problem.operation == "lu_solve" else problem.empty(n, type_name="int32")
    info, refused = problem.empty(type_name="int32"), byref(c_int())
    one, zero = (np.full(1, value, problem.type).ctypes for value in (1, 0))
    product = problem.empty(m, m) if problem.operation == "syrk" else work.b
    plain_a, plain_b = (work.a, m, c_int64(m * n)), (product, m, c_int64(m * m))
    arguments = {
        "getrfBatched": (n, a, n, pivots, info),
        "getrsBatched": (PLAIN, n, columns, a, n, pivots, b, n, refused),
        "getriBatched": (n, a, n, pivots, b, n, info),
        "trsmBatched": (LEFT, UPPER, PLAIN, NON_UNIT, n, columns, one, a, n, b, n),
        "geqrfBatched": (m, n, a, m, b, refused),  # each tau goes to the start of a spare matrix
        "gelsBatched": (PLAIN, m, n, columns, a, m, b, m, refused, info),
        "gemmStridedBatched": (PLAIN, TRANSPOSED, m, m, n, one, *plain_a, *plain_a, zero, *plain_b),
    }
    steps = CUBLAS_STEPS[problem.operation]
    return work.contender(lambda: [libraries()[0](problem, step, *arguments[step], batch) for step in steps])


def matinv_peer(problem: Problem) -> Contender | None:
    if problem.operation != "inv" or problem.n > LARGEST_MATINV:
        return None
    n, work, info = problem.n, Copies(problem), problem.empty(type_name="int32")
    a, b = _pointers(problem, work.a), _pointers(problem, work.b)
    return work.contender(
        lambda: libraries()[0](problem, "matinvBatched", n, a, n, b, n, info, problem.batch)
    )


def _syev_arguments(problem: Problem, a: Array, values: Array) -> tuple[object, ...]:
    n, kind, real_kind = c_int64(problem.n), DATA_TYPES[problem.type], DATA_TYPES[problem.real_type]
    settings = (libraries()[1].handle, _default_settings("Params"), JOBS[problem.operation], LOWER)
    return (*settings, n, kind, a, n, real_kind, values, kind)


def _syev_scratch(problem: Problem) -> tuple[c_size_t, c_size_t]:
    """Bytes on the device and on the host."""
    sizes, values = (c_size_t(), c_size_t()), problem.empty(problem.n, type_name=problem.real_type)
    arguments = _syev_arguments(problem, problem.inputs[0], values)
    libraries()[1].call("XsyevBatched_bufferSize", *arguments, *map(byref, sizes), c_int64(problem.batch))
    return sizes


def most_within_scratch(problem: Problem) -> int:
    """How many matrices a peer may have.

    cuSOLVER's eigensolver, which they all use, can ask for thousands of times their size.
    """
    if problem.operation not in JOBS:
        return problem.batch
    count = SMALLEST_BATCH["cuda"]
    with contextlib.suppress(RuntimeError, AttributeError):  # it refuses large batches, or may be missing
        while count < problem.batch and _syev_scratch(problem.leading(2 * count))[0].value <= MOST_SCRATCH:
            count *= 2
    return count


def _syev_batched(problem: Problem) -> Contender:
    work, (device_bytes, host_bytes) = Copies(problem), _syev_scratch(problem)
    on_device = problem.module.empty(device_bytes.value, dtype=problem.module.uint8, device=problem.device)
    on_host, info = np.empty(host_bytes.value + 1, np.uint8).ctypes, problem.empty(type_name="int32")
    arguments = _syev_arguments(problem, work.a, problem.empty(problem.n, type_name=problem.real_type))
    arguments += (on_device, device_bytes, on_host, host_bytes, info, c_int64(problem.batch))
    return work.contender(lambda: libraries()[1].call("XsyevBatched", *arguments))


def _cholesky_batched(problem: Problem) -> Contender | None:
    if problem.solves and problem.right_hand_sides > 1:  # potrsBatched takes only one
        return None
    call, n, work = functools.partial(libraries()[1], problem), problem.n, Copies(problem)
    a, b, info = _pointers(problem, work.a), _pointers(problem, work.b), problem.empty(type_name="int32")
    arguments = {"potrfBatched": (n, a, n), "potrsBatched": (n, 1, a, n, b, n)}
    steps = CHOLESKY_STEPS[problem.operation]
    return work.contender(
        lambda: [call(step, LOWER, *arguments[step], info, problem.batch) for step in steps]
    )


def _with_scratch(
    work: Copies, routine: str, first: tuple[object, ...], last: tuple[object, ...], *after_info: object
) -> Contender:
    """For cuSOLVER's routines that take their scratch, its size and `info` between `first` and `last`."""
    call, size = functools.partial(libraries()[1], work.problem), c_int()
    call(routine + "_bufferSize", *first, byref(size), *last)
    scratch, info = work.a.new_empty(size.value), work.problem.empty(type_name="int32")
    return work.contender(lambda: call(routine, *first, scratch, size, info, *after_info, *last))


def _svd_results(problem: Problem) -> list[Array]:
    """U, the values and V, which cuSOLVER takes even if it is to form no vectors."""
    return replace(problem, operation="svd").outputs()[:3]


def _gesvdj_batched(problem: Problem) -> Contender:
    n, work, (u, values, v) = problem.n, Copies(problem), _svd_results(problem)
    first = (SVD_JOBS[problem.operation], n, n, work.a, n, values, u, n, v, n)
    return _with_scratch(work, "gesvdjBatched", first, (_default_settings("GesvdjInfo"), problem.batch))


def gesvda_peer(problem: Problem) -> Contender | None:
    """It works on Aᴴ A, and so loses the small values."""
    if problem.operation not in SVD_JOBS or problem.m <= LARGEST_JACOBI or problem.n > LARGEST_GESVDA:
        return None
    n, work, (u, values, v) = problem.n, Copies(problem), _svd_results(problem)
    tall, square, no_residuals = (problem.m, c_int64(problem.m * n)), (n, c_int64(n * n)), None
    first = (
        SVD_JOBS[problem.operation],
        n,
        problem.m,
        n,
        work.a,
        *tall,
        values,
        c_int64(n),
        u,
        *tall,
        v,
        *square,
    )
    return _with_scratch(work, "gesvdaStridedBatched", first, (problem.batch,), no_residuals)


def cusolver_peer(problem: Problem) -> Contender | None:
    if problem.operation in CHOLESKY_STEPS:
        return _cholesky_batched(problem)
    if problem.operation in SVD_JOBS and problem.m <= LARGEST_JACOBI:
        return _gesvdj_batched(problem)
    return _syev_batched(problem) if problem.operation in JOBS else None


def syevj_peer(problem: Problem) -> Contender | None:
    if problem.operation not in JOBS or problem.n > LARGEST_JACOBI:
        return None
    n, work = problem.n, Copies(problem)
    routine = "heevjBatched" if "complex" in problem.type else "syevjBatched"
    first = (JOBS[problem.operation], LOWER, n, work.a, n, problem.empty(n, type_name=problem.real_type))
    return _with_scratch(work, routine, first, (_default_settings("SyevjInfo"), problem.batch))
