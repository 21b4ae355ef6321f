"""Every peer by name, and how much of a batch each is timed on."""

from functools import partial

from bench import cpu_libraries, cuda_libraries, cuda_loops, frameworks
from bench.problem import Problem
from bench.timing import Peer, nanoseconds, slow_peer_nanoseconds

LIBRARIES: dict[str, dict[str, Peer]] = {
    "cpu": {
        "OpenBLAS": cpu_libraries.openblas_peer,
        "OpenBLAS syevd": partial(cpu_libraries.openblas_peer, loops=cpu_libraries.DIVIDING_LOOPS),
        "OpenBLAS gesdd": partial(cpu_libraries.openblas_peer, loops=cpu_libraries.GESDD_LOOPS),
        "MKL": cpu_libraries.mkl_peer,
        "MKL syevd": partial(cpu_libraries.mkl_peer, loops=cpu_libraries.DIVIDING_LOOPS),
        "MKL gesdd": partial(cpu_libraries.mkl_peer, loops=cpu_libraries.GESDD_LOOPS),
        "MKL compact": cpu_libraries.mkl_compact_peer,
    },
    "cuda": {
        "cuBLAS": cuda_libraries.cublas_peer,
        "cuBLAS matinv": cuda_libraries.matinv_peer,
        "cuSOLVER": cuda_libraries.cusolver_peer,
        "cuSOLVER loop": cuda_loops.loop_peer,
        "cuSOLVER syevj": cuda_libraries.syevj_peer,
        "cuSOLVER gesvda": cuda_libraries.gesvda_peer,
    },
}
_EVERYWHERE: dict[str, Peer] = {"PyTorch": frameworks.torch_peer, "JAX": frameworks.jax_peer}
FRAMEWORKS: dict[str, dict[str, Peer]] = {
    "cpu": {"NumPy": frameworks.numpy_peer, "NumPy with SciPy": frameworks.scipy_peer, **_EVERYWHERE},
    "cuda": {"CuPy": frameworks.cupy_peer, **_EVERYWHERE},
}


def _loops_over_svds(problem: Problem, peer: Peer) -> bool:
    """Then one matrix takes a millisecond or far more, and is as good a start as many."""
    batched = peer in (cuda_libraries.cublas_peer, cuda_libraries.gesvda_peer)
    return problem.facts.by_svd and problem.m > cuda_libraries.LARGEST_JACOBI and not batched


def time_peer(problem: Problem, peer: Peer, repeats: int) -> float | None:
    if peer is cuda_loops.loop_peer:
        return slow_peer_nanoseconds(problem, peer, repeats, 1) if cuda_loops.can_compete(problem) else None
    if problem.facts.has_slow_peers or peer in (frameworks.scipy_peer, frameworks.cupy_peer):
        most = problem.batch if problem.device == "cpu" else cuda_libraries.most_within_scratch(problem)
        first = 1 if _loops_over_svds(problem, peer) else 0
        return slow_peer_nanoseconds(problem.leading(most), peer, repeats, first)
    contender = peer(problem)
    return nanoseconds(problem, contender, repeats) if contender else None
