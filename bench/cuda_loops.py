"""Loops over cuSOLVER's and cuBLAS's routines for one matrix, the fastest peers for a few large ones."""

from collections.abc import Callable
from ctypes import byref, c_double, c_int, c_int64, c_size_t, c_void_p
from functools import partial

import numpy as np

from bench.accuracy import Array
from bench.cuda_libraries import DATA_TYPES, LEFT, LOWER, NON_UNIT, PLAIN, UPPER, Copies, libraries
from bench.problem import SMALLEST_BATCH, Contender, Problem

SMALLEST_FOR_A_LARGE_BATCH = 256

# Is given the addresses of one matrix and of its right-hand sides.
Step = Callable[[c_void_p, c_void_p], None]

STEPS = {
    "lu_factor": ["getrf"],
    "solve": ["getrf", "getrs"],
    "inv": ["getrf", "getrs"],
    "lu_solve": ["getrs"],
    "solve_triangular": ["trsm"],
    "cholesky": ["potrf"],
    "cho_solve": ["potrs"],
    "solve_positive": ["potrf", "potrs"],
    "geqrf": ["geqrf"],
    "orgqr": ["orgqr"],
    "qr": ["geqrf", "orgqr"],
    "eigh": ["syevd"],
    "eigvalsh": ["syevd"],
    "svd": ["gesvdp"],
    "svdvals": ["gesvdp"],
}


class Routines:
    """Each method prepares the step of its name. Results that nothing reads are shared by all matrices."""

    def __init__(self, problem: Problem) -> None:
        self.problem, (self.blas, self.solver) = problem, libraries()
        self.m, self.n, self.kind = c_int64(problem.m), c_int64(problem.n), DATA_TYPES[problem.type]
        self.real_kind, self.vectors = (
            DATA_TYPES[problem.real_type],
            int(problem.operation in ("eigh", "svd")),
        )
        self.columns = self.n if problem.operation == "inv" else c_int64(problem.right_hand_sides)
        self.pivots = problem.module.arange(1, problem.m + 1, device=problem.device)
        self.info, self.vector = self.pivots.int(), problem.inputs[-1].new_full((problem.n,), 1 / problem.m)

    def _with_workspace(
        self, name: str, arguments: Callable[[c_void_p], tuple[object, ...]], *last: object
    ) -> Step:
        call, device_bytes, host_bytes = partial(self.solver.call, "X" + name), c_size_t(), c_size_t()
        first = (self.solver.handle, None)
        asking = [x for x in arguments(c_void_p()) if x is not self.pivots]
        self.solver.call(f"X{name}_bufferSize", *first, *asking, byref(device_bytes), byref(host_bytes))
        on_device = self.pivots.new_empty(device_bytes.value // 8 + 1)
        workspace = (on_device, device_bytes, np.empty(host_bytes.value + 1, np.uint8).ctypes, host_bytes)
        return lambda a, _: call(*first, *arguments(a), *workspace, self.info, *last)

    def _matrix(self, a: object) -> tuple[object, ...]:
        return self.kind, a, self.m

    def getrf(self) -> Step:
        return self._with_workspace(
            "getrf", lambda a: (self.m, self.n, *self._matrix(a), self.pivots, self.kind)
        )

    def getrs(self) -> Step:
        call = partial(self.solver.call, "Xgetrs", self.solver.handle, None, PLAIN, self.n, self.columns)
        return lambda a, b: call(*self._matrix(a), self.pivots, *self._matrix(b), self.info)

    def potrf(self) -> Step:
        return self._with_workspace("potrf", lambda a: (LOWER, self.n, *self._matrix(a), self.kind))

    def potrs(self) -> Step:
        call = partial(self.solver.call, "Xpotrs", self.solver.handle, None, LOWER, self.n, self.columns)
        return lambda a, b: call(*self._matrix(a), *self._matrix(b), self.info)

    def trsm(self) -> Step:
        one = np.ones(1, self.problem.type).ctypes
        call = partial(
            self.blas, self.problem, "trsm_v2_64", LEFT, UPPER, PLAIN, NON_UNIT, self.n, self.columns, one
        )
        return lambda a, b: call(a, self.n, b, self.n)

    def geqrf(self) -> Step:
        return self._with_workspace(
            "geqrf", lambda a: (self.m, self.n, *self._matrix(a), self.kind, self.vector, self.kind)
        )

    def orgqr(self) -> Step:
        name, m, n = "ungqr" if "complex" in self.problem.type else "orgqr", self.problem.m, self.problem.n
        call, size = partial(self.solver, self.problem), c_int()
        call(name + "_bufferSize", m, n, n, None, m, None, byref(size))
        workspace = self.vector.new_empty(size.value)
        return lambda a, _: call(name, m, n, n, a, m, self.vector, workspace, size, self.info)

    def syevd(self) -> Step:
        values = (self.real_kind, self.vector, self.kind)
        return self._with_workspace(
            "syevd", lambda a: (self.vectors, LOWER, self.n, *self._matrix(a), *values)
        )

    def gesvdp(self) -> Step:
        u, v = (self.vector.new_empty(self.problem.m * self.problem.n) for _ in range(2))
        results = (self.real_kind, self.vector, *self._matrix(u), self.kind, v, self.n, self.kind)
        return self._with_workspace(
            "gesvdp",
            lambda a: (self.vectors, 1, self.m, self.n, *self._matrix(a), *results),
            byref(c_double()),
        )


def _addresses(problem: Problem, x: Array) -> list[c_void_p]:
    return [c_void_p(x.data_ptr() + i * (x.nbytes // problem.batch)) for i in range(problem.batch)]


def loop_peer(problem: Problem) -> Contender | None:
    if problem.operation not in STEPS:
        return None
    routines, work = Routines(problem), Copies(problem)
    steps: list[Step] = [getattr(routines, name)() for name in STEPS[problem.operation]]
    systems = list(zip(_addresses(problem, work.a), _addresses(problem, work.b), strict=True))
    return work.contender(lambda: [step(a, b) for a, b in systems for step in steps])


def can_compete(problem: Problem) -> bool:
    return problem.m >= SMALLEST_FOR_A_LARGE_BATCH or problem.batch < SMALLEST_BATCH["cuda"]
