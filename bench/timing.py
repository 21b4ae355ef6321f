"""Nanoseconds a matrix: the median wall time to completion, after a run that warms up."""

import contextlib
import statistics
import time
from collections.abc import Callable, Mapping

from tqdm import tqdm

from bench.problem import SMALLEST_BATCH, Contender, Problem

Peer = Callable[[Problem], Contender | None]

# A slow peer gets as many matrices as take about this many seconds, and about four such runs.
SLOW_RUN = {"cpu": 0.05, "cuda": 0.02}
SLOW_RUNS = 4
ENOUGH_SECONDS = {"cpu": 10, "cuda": 0.2}  # of timed runs, after which no more are made

_not_installed: set[str] = set()


def _seconds(problem: Problem, contender: Contender) -> float:
    contender.prepare()
    problem.waited()
    start = time.perf_counter()
    contender.run()
    return time.perf_counter() - start


def nanoseconds(problem: Problem, contender: Contender, repeats: int) -> float:
    _seconds(problem, contender)
    times: list[float] = []
    while len(times) < repeats and sum(times) < ENOUGH_SECONDS[problem.device]:
        times.append(_seconds(problem, contender))
    return 1e9 * statistics.median(times) / problem.batch


def _warm_seconds(problem: Problem, contender: Contender) -> float:
    _seconds(problem, contender)
    return _seconds(problem, contender)


def slow_peer_nanoseconds(problem: Problem, peer: Peer, repeats: int, first: int = 0) -> float | None:
    """On a leading part of the batch, which grows until it takes long enough or the peer fails on it.

    It starts from `first` matrices, or else from enough to occupy the device.
    """
    part = problem.leading(first or SMALLEST_BATCH[problem.device])
    contender = peer(part)
    if contender is None:
        return None
    run, seconds = SLOW_RUN[problem.device], _warm_seconds(part, contender)
    with contextlib.suppress(RuntimeError, MemoryError):
        while part.batch < problem.batch and seconds < run / 2:
            count = int(part.batch * run / seconds)
            larger = problem if 2 * count > problem.batch else problem.leading(count)
            prepared = peer(larger)
            if prepared is None:  # it takes only one matrix
                break
            part, contender, seconds = larger, prepared, _warm_seconds(larger, prepared)
    more = min(repeats, round(SLOW_RUNS * run / seconds)) - 1
    return 1e9 * statistics.median([seconds, *(_seconds(part, contender) for _ in range(more))]) / part.batch


def peer_times(problem: Problem, timers: Mapping[str, Callable[[], float | None]]) -> dict[str, float]:
    """For those that have the operation and succeed."""
    times = {}
    for name, timer in timers.items():
        try:
            if name not in _not_installed and (taken := timer()):
                times[name] = taken
        except ModuleNotFoundError:
            tqdm.write(f"{name} is not installed")
            _not_installed.add(name)
        except Exception as error:  # each peer has its own kinds, and none should end the benchmark
            tqdm.write(f"{name} failed on {problem}: {error!r:.200}")
    return times
