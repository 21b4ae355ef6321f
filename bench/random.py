"""Times shoal.random beside JAX, a copy and a scalar C loop, and checks every result against JAX's."""

import argparse
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from shoal import random

Array = Any
SEED = 42
H100_TARGETS = {"bits uint32": 365, "uniform float32": 345, "normal float32": 250}  # 1e9 values a second
CPU_SPEEDUP, MOST_COPIES = 3, 1.1


class Case(NamedTuple):
    name: str
    draw: Callable[[Any, Array, int], Array]  # from a module, a key and a count
    tolerance: float = 0  # relative
    x64: bool = False


CASES = [
    Case("bits uint32", lambda m, key, n: m.bits(key, (n,), "uint32")),
    Case("uniform float32", lambda m, key, n: m.uniform(key, (n,), "float32")),
    Case("normal float32", lambda m, key, n: m.normal(key, (n,), "float32"), 8 * 2**-23),
    Case("bernoulli", lambda m, key, n: m.bernoulli(key, 0.3, (n,))),
    Case("randint int32", lambda m, key, n: m.randint(key, (n,), 0, 1000, "int32")),
    Case("uniform float64", lambda m, key, n: m.uniform(key, (n,), "float64"), x64=True),
    # In the far tails, whether a compiler fuses 1 - u² moves a value by about 1e-10.
    Case("normal float64", lambda m, key, n: m.normal(key, (n,), "float64"), 1e-8, x64=True),
]


class Row(NamedTuple):
    """Rates are in 1e9 values a second."""

    name: str
    shoal: float
    jax: float
    copy: float
    target: float | None
    right: bool


class Bench:
    """NumPy holds the CPU's arrays and PyTorch the GPU's."""

    def __init__(self, device: str, count: int) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.on_gpu, self.count = device != "cpu", count
        self.module: Any = __import__("torch") if self.on_gpu else np
        self.jax: Any = __import__("jax")
        self.key = random.key(SEED, device)
        self.jax_key = random.key(SEED, self.jax.devices(device)[0])

    def rate(self, run: Callable[[], object], wait: Callable[[object], object] | None = None) -> float:
        """From the median wall time. A GPU gets many calls at once, so that its queue stays full."""
        calls, times = 64 if self.on_gpu else 1, []
        for _ in range(4 if self.on_gpu else 6):
            start = time.perf_counter()
            for _ in range(calls - 1):
                run()
            (wait or self.wait)(run())
            times.append(time.perf_counter() - start)
        return calls * self.count / statistics.median(times[1:]) / 1e9

    def wait(self, _: object) -> None:
        if self.on_gpu:
            self.module.cuda.synchronize()

    def copy_rate(self, value_bytes: int) -> float:
        """Of a copy that reads and writes this much in all for each value."""
        source = self.module.ones(
            self.count * value_bytes // 2, dtype=self.module.uint8, device=self.key.device
        )
        return self.rate(source.clone if self.on_gpu else source.copy)

    def agree(self, ours: Array, theirs: Array, tolerance: float = 0) -> bool:
        theirs = self.module.from_dlpack(self.jax.block_until_ready(theirs))
        if tolerance:
            return bool((abs(ours - theirs) <= tolerance * abs(theirs)).all())
        return bool((ours.view(self.module.uint8) == theirs.view(self.module.uint8)).all())

    def distribution(self, case: Case) -> Row:
        with self.jax.enable_x64(case.x64):
            peer = self.jax.jit(lambda key: case.draw(self.jax.random, key, self.count))
            result = case.draw(random, self.key, self.count)
            right = self.agree(result, peer(self.jax_key), case.tolerance)
            theirs = self.rate(lambda: peer(self.jax_key), self.jax.block_until_ready)
        ours = self.rate(lambda: case.draw(random, self.key, self.count))
        target = H100_TARGETS.get(case.name) if self.on_gpu else CPU_SPEEDUP * theirs
        return Row(case.name, ours, theirs, self.copy_rate(result.itemsize), target, right)

    def blocks(self) -> Row:
        words = [random.bits(self.key, self.count, offset=i << 40) for i in range(4)]
        jax_words = [random.bits(self.jax_key, self.count, offset=i << 40) for i in range(4)]
        peer = self.jax.jit(__import__("jax.extend.random").extend.random.threefry2x32_p.bind)
        right = all(map(self.agree, random.threefry2x32(*words), peer(*jax_words)))
        theirs, copy = self.rate(lambda: peer(*jax_words), self.jax.block_until_ready), self.copy_rate(24)
        ours = self.rate(lambda: random.threefry2x32(*words))
        return Row("threefry2x32", ours, theirs, copy, copy / MOST_COPIES if self.on_gpu else None, right)

    def against_scalar_loop(self, words: Row) -> Row:
        here = Path(__file__).parent
        with tempfile.TemporaryDirectory() as folder:
            options = ["-O3", "-fno-tree-vectorize", "-shared", "-fPIC", f"-I{here.parent / 'src'}"]
            subprocess.run(["cc", *options, here / "threefry_loop.c", "-o", f"{folder}/loop.so"], check=True)
            loop = ctypes.CDLL(f"{folder}/loop.so").threefry_loop

        def run() -> Array:
            result = np.empty(self.count, np.uint32)
            loop(self.key.ctypes, result.ctypes, ctypes.c_int64(self.count))
            return result

        right = np.array_equal(run(), random.bits(self.key, self.count))
        return words._replace(name="bits, against C loop", target=CPU_SPEEDUP * self.rate(run), right=right)


def shown(row: Row) -> Row:
    target = f"{row.target:9.3f} {'met' if row.shoal >= row.target else 'MISSED'}" if row.target else ""
    print(f"{row.name:20}{row.shoal:9.3f}{row.jax:9.3f}{row.copy:9.3f}{target}", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.random", description=__doc__)
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cpu", help="the CPU's runs take one core"
    )
    parser.add_argument("--count", type=int, help="values in a call: by default 2^22, or 2^28 on a GPU")
    options = parser.parse_args()
    if options.device == "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        threadpool_limits(1, "openmp")
    bench = Bench(options.device, options.count or 2 ** (22 if options.device == "cpu" else 28))
    print(f"{'1e9 values a second':20}{'Shoal':>9}{'JAX':>9}{'copy':>9}{'target':>9}")
    rows = [shown(bench.distribution(case)) for case in CASES] + [shown(bench.blocks())]
    if options.device == "cpu":
        rows.append(shown(bench.against_scalar_loop(rows[0])))
    if wrong := [row.name for row in rows if not row.right]:
        sys.exit(f"wrong results: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
