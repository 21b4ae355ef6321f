"""The time of one small call from Python, to completion: python -m bench.latency [--device cuda]."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import shoal
from bench.accuracy import Array
from bench.problem import add_device_option

TARGET = 30  # microseconds, on a GPU

# Shoal's call, and PyTorch's that does not wait to check its result, if it has one.
CALLS: dict[str, tuple[Callable[[Array, Array], Array], Callable[[Any, Array, Array], Array]]] = {
    "lu_factor": (lambda a, b: shoal.lu_factor(a), lambda linalg, a, b: linalg.lu_factor_ex(a)),
    "solve": (lambda a, b: shoal.solve(a, b), lambda linalg, a, b: linalg.solve_ex(a, b)),
    "inv": (lambda a, b: shoal.inv(a), lambda linalg, a, b: linalg.inv_ex(a)),
    "cholesky": (lambda a, b: shoal.cholesky(a), lambda linalg, a, b: linalg.cholesky_ex(a)),
    "qr": (lambda a, b: shoal.qr(a), lambda linalg, a, b: linalg.qr(a)),
    "eigh": (lambda a, b: shoal.eigh(a), lambda linalg, a, b: linalg.eigh(a)),
    "svd": (lambda a, b: shoal.svd(a), lambda linalg, a, b: linalg.svd(a)),
}


def microseconds(
    call: Callable[..., object], arguments: tuple[object, ...], wait: Callable[[], object]
) -> float:
    """The median of as many calls as fit a twentieth of a second, after a first."""
    call(*arguments)
    wait()
    times, last = [], time.perf_counter() + 0.05
    while (start := time.perf_counter()) < last:
        call(*arguments)
        wait()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def is_right(call: Callable[[Array, Array], Array], arrays: list[Array], host: list[Array]) -> bool:
    """Whether a repeated call agrees with the CPU's."""
    results, expected = (x if isinstance(x, tuple) else (x,) for x in (call(*arrays), call(*host)))
    return all(np.allclose(x.tolist(), y, 1e-3, 1e-3) for x, y in zip(results, expected, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.latency", description=__doc__)
    add_device_option(parser)
    device = parser.parse_args().device
    torch: Any = importlib.import_module("torch")
    other: Any = np if device == "cpu" else importlib.import_module("cupy")
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    other_wait = other.cuda.get_current_stream().synchronize if device == "cuda" else wait
    a, b = (np.random.default_rng(k).standard_normal((64, 4, k), np.float32) for k in (4, 1))
    host = [a @ a.mT + np.diag([1, 10, 20, 40]).astype(np.float32), b]
    tensors, others = [torch.asarray(x, device=device) for x in host], [other.asarray(x) for x in host]
    print(f"| Microseconds | Shoal from PyTorch | Shoal from {other.__name__} | PyTorch |\n|---|---|---|---|")
    print(f"| `a + a` | | | {microseconds(lambda a, b: a + a, tuple(tensors), wait):.1f} |")
    for name, (ours, theirs) in CALLS.items():
        times = [microseconds(ours, tuple(tensors), wait), microseconds(ours, tuple(others), other_wait)]
        cells = [f"**{t:.1f}**" if device == "cuda" and t > TARGET else f"{t:.1f}" for t in times]
        print(
            f"| `{name}` | {' | '.join(cells)} | {microseconds(theirs, (torch.linalg, *tensors), wait):.1f} |"
        )
        if not is_right(ours, tensors, host) or not is_right(ours, others, host):
            raise SystemExit(f"{name} is wrong")


if __name__ == "__main__":
    main()
