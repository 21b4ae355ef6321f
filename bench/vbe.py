"""VBE metadata beside filling its outputs: python -m bench.vbe [--device cuda]. Every result is checked.

Times are medians of the wall time to completion. `map` is shoal_generate_vbe_metadata and `offsets` is
shoal_vbe_offsets, through the C interface. `python` is shoal.vbe_metadata, which does both and allocates.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import shoal
from bench.accuracy import Array
from shoal._frameworks import adapter_for
from shoal._frameworks.base import PointerFramework
from shoal._library import NO_VIEW, Context

MOST_FILLS = (1.5, 1.3)  # the target on the CPU and on a GPU

# Features, ranks, and the standard deviation of the logarithm of a pair's share.
TABLES = {
    "even": (128, 64, 0.0),
    "skewed": (128, 64, 3.0),
    "few pairs": (4, 8, 1.0),
    "many pairs": (512, 256, 1.0),
    "tiny pairs": (2048, 2049, 0.5),
}


def batch_sizes(features: int, ranks: int, skew: float, samples: int) -> Array:
    """No feature has more samples than its bits can number."""
    random = np.random.default_rng(0)
    shares = random.lognormal(0, skew, (features, ranks))
    largest = 0.9 * 2 ** (32 - features.bit_length()) / samples
    for _ in range(20):
        shares /= shares.sum()
        shares /= np.maximum(shares.sum(1, keepdims=True) / largest, 1)
    return (shares * samples + random.random(shares.shape)).astype(np.int32)


def expected_map(xp: Any, sizes: Array, dims: Array, bits: int) -> tuple[Array, Array]:
    """Row offsets and unsigned words, straight from their definition, by NumPy or PyTorch in int64."""
    repeat = np.repeat if xp is np else xp.repeat_interleave
    features, ranks = sizes.shape
    counts, blocks, totals = sizes.reshape(-1), (sizes * dims[:, None]).T.reshape(-1), sizes.sum(1)
    starts = (blocks.cumsum(0) - blocks).reshape(ranks, features).T.reshape(-1)
    sample = xp.arange(int(counts.sum()), device=sizes.device)
    feature = repeat(xp.arange(features, device=sizes.device), totals)
    rows = repeat(starts, counts) + (sample - repeat(counts.cumsum(0) - counts, counts)) * dims[feature]
    return rows, feature << bits | sample - (totals.cumsum(0) - totals)[feature]


def is_right(xp: Any, result: shoal.VBEMetadata, sizes: Array, dims: Array) -> bool:
    sizes, dims = (xp.asarray(x, dtype=xp.int64) for x in (sizes, dims))
    rows, words = expected_map(xp, sizes, dims, result.info_B_num_bits)
    unsigned = xp.asarray(result.b_t_map, dtype=xp.int64) & 0xFFFFFFFF
    return bool((result.row_output_offsets == rows).all() and (unsigned == words).all())


def seconds(run: Callable[[], object], context: Context) -> float:
    start = time.perf_counter()
    run()
    context.call("wait")
    return time.perf_counter() - start


def measure(device: str, table: Array, repeats: int) -> list[float]:
    """Microseconds for the fill, the offsets, the map and the Python function, which take turns."""
    xp: Any = np if device == "cpu" else importlib.import_module("torch")
    adapter = adapter_for(xp.__name__)
    assert isinstance(adapter, PointerFramework)
    sizes = xp.asarray(table, device=device)
    dims = xp.asarray(4 * np.random.default_rng(1).integers(1, 65, len(table)), device=device)
    context, total = adapter.context(sizes), int(table.sum())
    if device == "cpu":
        context.call("set_threads", 1)  # as the fill has
    result = shoal.vbe_metadata(sizes, dims)
    rows, words, *offsets = map(adapter.view, result[:6])
    offsets_arguments = (adapter.view(sizes), adapter.view(dims), *offsets, NO_VIEW)
    map_arguments = (0, 0, result.info_B_num_bits, *offsets, NO_VIEW, rows, words, NO_VIEW)
    fills = [x.fill if xp is np else x.fill_ for x in result[:2]]
    runs: list[Callable[[], object]] = [
        lambda: [fill(1) for fill in fills],
        lambda: context.call("vbe_offsets", *offsets_arguments),
        lambda: context.call("generate_vbe_metadata", *map_arguments),
        lambda: shoal.vbe_metadata(sizes, dims, total),
    ]
    rounds = [[seconds(run, context) for run in runs] for _ in range(repeats + 1)]
    if not is_right(xp, result, sizes, dims):
        raise SystemExit("the map is wrong")
    return [1e6 * statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if len(shoal.devices()) > 1 else "cpu")
    parser.add_argument("--samples", type=float, nargs="+", help="by default 1e7, and on a GPU 1e8 too")
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    print(
        "| table | features × ranks | samples | fill, µs | map, µs | map / fill | offsets, µs | python, µs |"
    )
    print("|---" * 8 + "|")
    for samples in options.samples or ([1e7] if options.device == "cpu" else [1e7, 1e8]):
        for name, (features, ranks, skew) in TABLES.items():
            table = batch_sizes(features, ranks, skew, int(samples))
            fill, offsets, mapped, python = measure(options.device, table, options.repeats)
            verdict = " MISSED" if mapped > MOST_FILLS[options.device != "cpu"] * fill else ""
            times = f"{fill:.1f} | {mapped:.1f} | {mapped / fill:.2f}{verdict} | {offsets:.1f} | {python:.1f}"
            print(f"| {name} | {features} × {ranks} | {table.sum():.2e} | {times} |", flush=True)


if __name__ == "__main__":
    main()
