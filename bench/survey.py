"""Looks for the worst gaps, on shapes drawn at random: python -m bench.survey [--workloads].

Shoal through C is set against the best of all peers, and through a framework against that framework's own.
"""

import argparse
import math
import os
import random
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from bench import ours, workloads
from bench.operations import OPERATIONS
from bench.peers import FRAMEWORKS, LIBRARIES, time_peer
from bench.problem import LAYOUTS, TYPES, Contender, Problem, add_device_option
from bench.timing import Peer, nanoseconds, peer_times

OBLONG = ("lu_factor", "geqrf", "orgqr", "qr", "svd", "svdvals", "pinv", "lstsq", "syrk")
LARGEST_SIDE, SMALL_BATCH = 400, 64
SECONDS = 0.02  # of repeats, for each contender
MEBIBYTES = {"cpu": 16, "cuda": 256}

Times = dict[str, float]  # nanoseconds a matrix


class Gap(NamedTuple):
    title: str
    interface: str
    microseconds: float
    peer: str
    ratio: float  # Shoal's time over the peer's
    is_missed: bool


def drawn(operation: str, device: str, most_bytes: float, chance: random.Random) -> Problem:
    """A third each of single matrices, small batches and large ones."""

    def between(least: float, most: float) -> int:
        return round(least * math.pow(most / least, chance.random()))

    n = between(2, LARGEST_SIDE)
    rows = n + between(1, 4 * LARGEST_SIDE) if operation in OBLONG and chance.random() < 0.5 else None
    columns = chance.choice([1, 1, between(2, 2 * n)])
    type_name, layout = chance.choice(TYPES), chance.choice(list(LAYOUTS))
    problem = Problem(operation, type_name, n, 1, columns, layout, device, rows=rows)
    # The products of a tall matrix's rows take more room than it does.
    most = math.ceil(most_bytes / problem.matrix_bytes / (problem.m / n if operation == "syrk" else 1))
    problem.batch = min(most, chance.choice([1, between(2, SMALL_BATCH), between(most / 16, most) + 1]))
    return problem


def title_of(problem: Problem) -> str:
    sides = f", {problem.right_hand_sides} right-hand sides" * (
        problem.solves and problem.right_hand_sides > 1
    )
    shape = f"{problem.batch:,} of {problem.m}×{problem.n}"
    return f"`{problem.operation}` {problem.type}, {shape}, {problem.layout}{sides}"


def timed(title: str, problem: Problem, peers: dict[str, Peer]) -> tuple[Times, Times]:
    """Shoal's times and the peers'. Ends the program if Shoal is wrong, or differs between interfaces."""
    outputs = problem.outputs()
    in_c = ours.through_c(problem, outputs)
    repeats = max(3, min(round(1e9 * SECONDS / problem.batch / nanoseconds(problem, in_c, 1)), 500))

    def checked(interface: Callable[[Problem], Contender]) -> float:
        contender = interface(problem)
        if not ours.agrees(contender.run(), outputs):
            sys.exit(f"{title}: {interface.__name__} differs from C")
        return nanoseconds(problem, contender, repeats)

    own = {"C": nanoseconds(problem, in_c, repeats)}
    if not problem.worst_ratio(outputs) < problem.facts.limit:
        sys.exit(f"{title}: WRONG RESULTS")
    own |= peer_times(
        problem, {name: partial(checked, x) for name, x in ours.INTERFACES[problem.device].items()}
    )
    return own, peer_times(
        problem, {name: partial(time_peer, problem, x, repeats) for name, x in peers.items()}
    )


def compared(title: str, batch: int, own: Times, peers: Times) -> Iterator[Gap]:
    allowed = 1.1 if batch <= SMALL_BATCH else 1.05
    for interface, time in own.items():
        if rivals := [name for name in peers if interface == "C" or name.startswith(interface)]:
            best = min(rivals, key=peers.__getitem__)
            ratio = time / peers[best]
            yield Gap(title, interface, time * batch / 1e3, best, ratio, ratio > allowed)


def gaps_of(title: str, problem: Problem, peers: dict[str, Peer]) -> list[Gap]:
    """A miss may be noise, so all are then timed again, and each keeps its better time."""
    first = timed(title, problem, peers)
    gaps = list(compared(title, problem.batch, *first))
    if not any(gap.is_missed for gap in gaps):
        return gaps
    rounds = zip(first, timed(title, problem, peers), strict=True)
    better = [
        {name: min(time, again.get(name, time)) for name, time in once.items()} for once, again in rounds
    ]
    return list(compared(title, problem.batch, *better))


def report(gaps: list[Gap], listed: list[Gap]) -> None:
    print("| Case | Through | Shoal, µs | Best peer | Shoal / peer |\n|---|---|---|---|---|")
    for gap in listed:
        print(f"| {gap.title} | {gap.interface} | {gap.microseconds:,.1f} | {gap.peer} | {gap.ratio:.3f} |")
    print("\n| Through | Cases | Missed | Shoal / peer: geometric mean | worst |\n|---|---|---|---|---|")
    for interface in dict.fromkeys(gap.interface for gap in gaps):
        ratios = [gap.ratio for gap in gaps if gap.interface == interface]
        missed = sum(gap.is_missed for gap in gaps if gap.interface == interface)
        mean = statistics.geometric_mean(ratios)
        print(f"| {interface} | {len(ratios)} | {missed} | {mean:.2f} | {max(ratios):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.survey", description=__doc__)
    add = parser.add_argument
    add_device_option(parser)
    add("--operations", nargs="+", choices=OPERATIONS, default=list(OPERATIONS), help="all unless given")
    add("--cases", type=int, default=10, help="for each operation; 10 unless given")
    add("--seed", type=int, default=0, help="another gives shapes that nothing was tuned to")
    add("--workloads", action="store_true", help="real ones, in place of random shapes")
    add("--mebibytes", type=float, help="the most input: 16 on the CPU; on a GPU 256, or a whole workload")
    options = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ["OMP_NUM_THREADS"] = "1"  # for the libraries that are loaded later
    threadpool_limits(1)
    device = options.device
    is_whole = options.workloads and device != "cpu"
    most_bytes = 2**20 * (options.mebibytes or (math.inf if is_whole else MEBIBYTES[device]))
    if options.workloads:
        problems = workloads.problems(device, most_bytes)
        cases = [
            (f"{name}: {title_of(x)}", x) for name, x in problems.items() if x.operation in options.operations
        ]
    else:
        chances = [
            (x, random.Random(f"{options.seed} {x} {k}"))
            for x in options.operations
            for k in range(options.cases)
        ]
        cases = [
            (title_of(x), x) for x in (drawn(name, device, most_bytes, chance) for name, chance in chances)
        ]
    gaps = []
    for title, problem in tqdm(cases):
        others = workloads.OTHER_WAYS.get(problem.operation, {}) if options.workloads else {}
        # A copy, so that its arrays are freed.
        gaps += gaps_of(title, replace(problem), LIBRARIES[device] | FRAMEWORKS[device] | others)
    missed = sorted((gap for gap in gaps if gap.is_missed), key=lambda gap: -gap.ratio)
    report(gaps, gaps if options.workloads else missed)


if __name__ == "__main__":
    main()
