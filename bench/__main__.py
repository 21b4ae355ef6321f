"""Times Shoal beside a copy of the same bytes and the peers that are installed, and checks its results."""

import argparse
import itertools
import os
import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from bench import ours, report, targets
from bench.operations import OPERATIONS
from bench.peers import FRAMEWORKS, LIBRARIES, time_peer
from bench.problem import LAYOUTS, SMALLEST_BATCH, TYPES, Problem, add_device_option
from bench.timing import Peer, nanoseconds, peer_times
from shoal._eigh import METHODS

PEERS = {device: LIBRARIES[device] | FRAMEWORKS[device] for device in LIBRARIES}
LEAST_TO_DROP_AT = 256  # below it, the cost of a call hides how peers grow


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add_device_option(parser)
    add("--operations", nargs="+", choices=OPERATIONS, default=list(OPERATIONS)[:3], help="what to time")
    add("--types", nargs="+", choices=TYPES, default=TYPES[:2], help="of elements")
    add("--sizes", nargs="+", type=int, default=[3, 4, 8, 16, 32, 33, 64, 128], help="n, for n×n matrices")
    add("--rows", type=int, help="at least n, for tall matrices; the SVD is then thin")
    add("--right-hand-sides", type=int, default=1, help="for the solvers")
    add("--method", choices=METHODS, default="auto", help="for eigh and eigvalsh")
    add("--layout", choices=LAYOUTS, default="row-major", help="of Shoal's input")
    add("--mebibytes", type=float, help="of input matrices: 256 on a GPU and 64 on the CPU unless given")
    add("--batch", type=int, help="a number of matrices, in place of --mebibytes")
    add("--threads", type=int, default=1, help="Shoal's, on the CPU; the peers and the copy have one")
    add(
        "--peers",
        nargs="*",
        choices=PEERS["cpu"] | PEERS["cuda"],
        help="all for the device unless given",
    )
    add("--drop-at", type=float, help="a peer this many times as slow as another gets no later size")
    add("--repeats", type=int, default=5, help="the median of this many runs counts")
    add("--output", type=Path, default=Path("results/bench"), help="gets .csv, .md and .png")
    return parser.parse_args()


def hardware(device: str) -> str:
    if device == "cuda":
        return str(sys.modules["torch"].cuda.get_device_name())
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else "CPU"


def measure(problem: Problem, peers: dict[str, Peer], options: argparse.Namespace) -> report.Row:
    timed = partial(nanoseconds, problem, repeats=options.repeats)
    outputs = problem.outputs()
    times = {"Shoal": timed(ours.through_c(problem, outputs))}
    times["Shoal from Python"] = timed(
        ours.through_numpy(problem) if problem.device == "cpu" else ours.through_torch(problem)
    )
    times["copy"] = timed(ours.copy(problem, outputs))
    timers = {name: partial(time_peer, problem, peer, options.repeats) for name, peer in peers.items()}
    times |= peer_times(problem, timers)
    target = float("nan")
    if not options.batch and not options.rows and problem.right_hand_sides == 1:
        if problem.device == "cpu" and options.threads == 1:
            target = targets.cpu_target(problem, times)
        elif "H100" in hardware(problem.device):
            target = targets.h100_target(problem)
    return report.Row(
        problem.operation, problem.type, problem.n, problem.batch, times, target, problem.worst_ratio(outputs)
    )


def within(factor: float, peers: dict[str, Peer], times: dict[str, float]) -> dict[str, Peer]:
    best = min((times[name] for name in peers if name in times), default=0)
    return {name: peer for name, peer in peers.items() if times.get(name, 0) <= factor * best}


def main() -> None:
    options = parse_arguments()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    threadpool_limits({"blas": 1, "openmp": options.threads})
    on_cpu = options.device == "cpu"
    peers = PEERS[options.device]
    if options.peers is not None:
        peers = {name: peer for name, peer in peers.items() if name in options.peers}
    size = (options.mebibytes or (64 if on_cpu else 256)) * 2**20
    rows = []
    progress = tqdm(list(itertools.product(options.operations, options.types, options.sizes)))
    for operation, type_name, n in progress:
        progress.set_description(f"{operation} {type_name} {n}")
        filling = int(size / ((options.rows or n) * n * np.dtype(type_name).itemsize))
        batch = options.batch or max(filling, SMALLEST_BATCH[options.device])
        place = (options.right_hand_sides, options.layout, options.device, options.method, options.rows)
        if n == options.sizes[0]:
            running = peers
        rows.append(measure(Problem(operation, type_name, n, batch, *place), running, options))
        if options.drop_at and n >= LEAST_TO_DROP_AT:
            running = within(options.drop_at, running, rows[-1].times)
    title = f"{hardware(options.device)}{f', threads: {options.threads}' if on_cpu else ''}, {options.layout}"
    title += "" if options.method == "auto" else f", {options.method}"
    title += f", {options.rows} rows" if options.rows else ""
    options.output.parent.mkdir(parents=True, exist_ok=True)
    print(report.write_tables(rows, title, options.output))
    report.write_plot(rows, title, options.output)
    if wrong := [row[:3] for row in rows if not row.error_ratio < OPERATIONS[row.operation].limit]:
        sys.exit(f"WRONG RESULTS: {wrong}")


if __name__ == "__main__":
    main()
