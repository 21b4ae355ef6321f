"""What the examples share: a command line, reading and writing pictures, and timing beside a peer."""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import shoal

Array = Any


def command_line(description: str, credit: str, output: str, radius: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("photograph", nargs="?", type=Path, help=f"by default scikit-image's {credit}")
    parser.add_argument("--output", type=Path, default=Path(output))
    parser.add_argument("--radius", type=int, default=radius, help="of the window, in pixels")
    devices = shoal.devices()
    parser.add_argument(
        "--device", choices=devices, default=devices[:2][-1], help="by default the GPU if there is one"
    )
    return parser


def read_photograph(path: Path) -> Array:
    """Upright RGB values from 0 to 1."""
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I;16"):  # Pillow's conversion would clip these
        return np.dstack([np.asarray(image) / 65535] * 3)
    if image.mode in ("I", "F"):
        raise ValueError("it has 32-bit samples, whose range is unknown; save it with 8 or 16")
    return np.asarray(image.convert("RGB")) / 255


def transform(
    options: argparse.Namespace, default: Callable[[], Array], work: Callable[[Array], Array]
) -> None:
    """Writes the picture that `work` makes of the chosen photograph."""
    try:
        image = read_photograph(options.photograph) if options.photograph else default() / 255
        if options.photograph and options.output.exists() and options.output.samefile(options.photograph):
            raise ValueError("the output would replace it; choose another with --output")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"cannot use {options.photograph}: {error}")
    result = work(image)
    try:
        Image.fromarray((255 * result.clip(0, 1)).round().astype(np.uint8)).save(options.output)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot write {options.output}: {error}")
    print(f"wrote {options.output}")


def module_for(device: str) -> Any:
    """NumPy holds the CPU's arrays and PyTorch a GPU's. Each is also the peer there."""
    return np if device == "cpu" else importlib.import_module("torch")


def to_device(array: Array, device: str) -> Array:
    return module_for(device).asarray(array, device=device)


def to_host(array: Array) -> Array:
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()


def timed(work: Callable[[], Array], device: str) -> tuple[Array, float]:
    """The result and the median time in milliseconds, after a first call that may compile."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        result = work()
        if device != "cpu":
            module_for(device).cuda.synchronize(device)
        times.append(time.perf_counter() - start)
    return result, 1e3 * statistics.median(times[1:])


def compared(
    task: str, ours: Callable[[], Array], peers: Callable[[], Array], device: str, share: float = 1
) -> Array:
    """The result of `ours`, after printing how long each way takes. `peers` does this `share` of the task."""
    peer, place = (
        ("NumPy", "the CPU")
        if device == "cpu"
        else ("PyTorch", module_for(device).cuda.get_device_name(device))
    )
    (result, our_time), (_, peer_time) = timed(ours, device), timed(peers, device)
    peer_time /= share
    print(f"{task} on {place}" + (f"; {peer}'s time is scaled from {share:.0%} of them" if share < 1 else ""))
    print(f"Shoal {our_time:.3g} ms, {peer} {peer_time:.3g} ms: {peer_time / our_time:.1f} times as fast")
    return result
