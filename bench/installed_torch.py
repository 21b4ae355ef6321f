"""Stock PyTorch against `shoal.torch.install()` and Shoal's own functions: `python -m bench.installed_torch`.

Times are the median µs for a call and a wait, in float32. Installed results are checked against stock's.
"""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import linalg

import shoal
import shoal.torch

Tensor = Any
ENTRIES = {"cpu": 2**21, "cuda": 2**26}  # in a large batch
SECONDS = 0.02  # for each timing, and for a stock call, whose batch is cut to suit
MOST_MATRICES = 2**21
POINTS, NEIGHBOURS = 1_000_000, 16


class Operation(NamedTuple):
    stock: Callable[..., Any]
    direct: Callable[..., Any]
    arguments: Callable[[Tensor], Sequence[Tensor]] = lambda a: [a]
    comparable: Callable[[Any], Any] = lambda results: results  # free of signs
    direct_arguments: Callable[..., Sequence[Any]] = lambda *given: given


def _with_side(a: Tensor) -> list[Tensor]:
    return [a, a[..., :1].cos()]


OPERATIONS = {
    "lu_factor": Operation(linalg.lu_factor, shoal.lu_factor),
    "lu_factor_ex": Operation(linalg.lu_factor_ex, partial(shoal.lu_factor, return_info=True)),
    "lu": Operation(linalg.lu, shoal.lu_factor),
    "det": Operation(linalg.det, shoal.det),
    "slogdet": Operation(linalg.slogdet, shoal.slogdet),
    "solve": Operation(linalg.solve, shoal.solve, _with_side),
    "inv": Operation(linalg.inv, shoal.inv),
    "lu_solve": Operation(
        linalg.lu_solve,
        shoal.lu_solve,
        lambda a: [*linalg.lu_factor(a), _with_side(a)[1]],
        direct_arguments=lambda lu, pivots, b: [(lu, pivots - 1), b],
    ),
    "solve_triangular": Operation(
        partial(linalg.solve_triangular, upper=True), shoal.solve_triangular, _with_side
    ),
    "cholesky": Operation(linalg.cholesky, shoal.cholesky),
    "cholesky_ex": Operation(linalg.cholesky_ex, partial(shoal.cholesky, return_info=True)),
    "cholesky_solve": Operation(
        torch.cholesky_solve,
        shoal.cho_solve,
        lambda a: _with_side(linalg.cholesky(a))[::-1],
        direct_arguments=lambda b, factor: [(factor, True), b],
    ),
    "geqrf": Operation(torch.geqrf, shoal.geqrf, comparable=lambda results: results[0].abs()),
    "householder_product": Operation(linalg.householder_product, shoal.orgqr, torch.geqrf),
    "qr": Operation(linalg.qr, shoal.qr, comparable=lambda results: [x.abs() for x in results]),
    "eigh": Operation(linalg.eigh, shoal.eigh, comparable=lambda x: (x[0], x[1] * x[0][:, None] @ x[1].mT)),
    "eigvalsh": Operation(linalg.eigvalsh, shoal.eigvalsh),
    "svd": Operation(linalg.svd, shoal.svd, comparable=lambda x: (x[1], x[0] * x[1][:, None] @ x[2])),
    "svdvals": Operation(linalg.svdvals, shoal.svdvals),
    "pinv": Operation(linalg.pinv, shoal.pinv),
    "lstsq": Operation(linalg.lstsq, shoal.lstsq, _with_side),
}


@contextlib.contextmanager
def installed() -> Iterator[None]:
    shoal.torch.install()
    try:
        yield
    finally:
        shoal.torch.uninstall()


def seconds(function: Callable[..., Any], arguments: Sequence[Any], device: str, fewest: int = 3) -> float:
    wait = torch.cuda.current_stream().synchronize if device == "cuda" else lambda: None
    function(*arguments)
    wait()
    times: list[float] = []
    end = time.perf_counter() + SECONDS
    while len(times) < fewest or time.perf_counter() < end:
        start = time.perf_counter()
        function(*arguments)
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def definite(batch: int, n: int, device: str) -> Tensor:
    noise = torch.randn(batch, n, n, device=device) / (8 * n**0.5)
    return noise + noise.mT + torch.eye(n, device=device)


def stock_time(operation: Operation, arguments: Sequence[Tensor], device: str) -> tuple[int, float]:
    """On a leading part of the batch, which grows until it takes long enough or PyTorch fails on it."""
    batch, part = len(arguments[0]), min(len(arguments[0]), 4)
    taken = seconds(operation.stock, [x[:part] for x in arguments], device, 1)
    with contextlib.suppress(RuntimeError):
        while part < batch and taken < SECONDS / 4:
            larger = min(batch, int(part * SECONDS / taken))
            part, taken = larger, seconds(operation.stock, [x[:larger] for x in arguments], device, 1)
    return part, taken


def row(name: str, batch: int, n: int, device: str) -> str:
    operation = OPERATIONS[name]
    with installed():
        arguments = operation.arguments(definite(batch, n, device))
    part, stock = stock_time(operation, arguments, device)
    leading = [x[:part] for x in arguments]
    expected = operation.comparable(operation.stock(*leading))
    with installed():
        torch.testing.assert_close(
            operation.comparable(operation.stock(*leading)), expected, rtol=2e-3, atol=2e-3
        )
        ours = seconds(operation.stock, leading, device, 1)
        whole = ours if part == batch else seconds(operation.stock, arguments, device, 1)
    direct = seconds(operation.direct, operation.direct_arguments(*arguments), device, 1)
    against_stock = f"{part} | {1e6 * stock:.1f} | {1e6 * ours:.1f} | {ours / stock:.3f}"
    against_direct = f"{batch} | {1e6 * whole:.1f} | {1e6 * direct:.1f} | {whole / direct:.2f}"
    return f"| {name} | {n} | {against_stock} | {against_direct} |"


def normals(neighbourhoods: Tensor) -> Tensor:
    """A program that knows nothing of Shoal."""
    centred = neighbourhoods - neighbourhoods.mean(1, keepdim=True)
    return linalg.eigh(centred.mT @ centred).eigenvectors[..., 0]


def normals_report(device: str) -> str:
    """Of points on a sphere, where each is its own normal."""
    points = torch.nn.functional.normalize(torch.randn(POINTS, 1, 3, device=device), dim=-1)
    around = points + 0.01 * torch.randn(POINTS, NEIGHBOURS, 3, device=device)
    around = torch.nn.functional.normalize(around, dim=-1)
    with installed():
        ours = seconds(normals, [around], device)
        assert (normals(around) * points[:, 0]).sum(-1).abs().min() > 0.999

    def in_chunks(size: int) -> Tensor:
        return torch.cat([normals(part) for part in around.split(size)])

    failures = ""
    for size in (POINTS, 2**17, 2**15, 2**13):
        try:
            stock = seconds(in_chunks, [size], device, 1)
        except RuntimeError as error:
            failures += f"stock fails on {size} at once: {str(error)[:60]}\n"
        else:
            times = f"stock {1e3 * stock:.1f} ms ({size} at once), installed {1e3 * ours:.1f} ms"
            return f"{failures}normals of {POINTS} points: {times}, {stock / ours:.1f} times as fast"
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=ENTRIES, default="cuda" if torch.cuda.is_available() else "cpu")
    everything = [*OPERATIONS, "normals"]
    parser.add_argument("--operations", nargs="+", choices=everything, default=everything)
    parser.add_argument("--sizes", nargs="+", type=int, default=[4, 32, 128, 512])
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 0], help="0 is a large one")
    chosen = parser.parse_args()
    torch.manual_seed(0)
    print("| operation | n | batch | stock | installed | ratio | batch | installed | direct | ratio |")
    print("|---" * 10 + "|")
    for name in (name for name in chosen.operations if name in OPERATIONS):
        for n in chosen.sizes:
            large = min(ENTRIES[chosen.device] // n**2, MOST_MATRICES)
            for batch in chosen.batches:
                if batch or n <= 128:  # stock takes seconds over many larger ones
                    print(row(name, batch or large, n, chosen.device), flush=True)
    if "normals" in chosen.operations:
        print(normals_report(chosen.device))


if __name__ == "__main__":
    main()
