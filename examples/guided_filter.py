"""Smooths a photograph and keeps its edges, by the colour guided filter of He, Sun and Tang (2010).

Near each pixel the output is modelled as Aᵀ colour + offset. With Σ the covariance of the colours there,
A solves (Σ + ε I) A = Σ: one 3×3 system for each pixel.
"""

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
from scipy.ndimage import uniform_filter
from skimage import data

import shoal

Array = Any


def read_photograph(path: Path | None) -> Array:
    """Upright RGB values from 0 to 1."""
    if path is None:
        return data.astronaut() / 255
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I;16"):  # Pillow's conversion would clip these
        return np.dstack([np.asarray(image) / 65535] * 3)
    if image.mode in ("I", "F"):
        raise ValueError("it has 32-bit samples, whose range is unknown; save it with 8 or 16")
    return np.asarray(image.convert("RGB")) / 255


def local_mean(values: Array, radius: int) -> Array:
    return uniform_filter(values, 2 * radius + 1, axes=(0, 1))


def timed(work: Callable[[], Array], wait: Callable[[], object]) -> tuple[Array, float]:
    """The result and the median time in milliseconds, after a first call that may compile."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        result = work()
        wait()
        times.append(time.perf_counter() - start)
    return result, 1e3 * statistics.median(times[1:])


def solve_and_compare(a: Array, b: Array, device: str) -> Array:
    if device == "cpu":
        peer, place = "NumPy", "the CPU"
        x, ours = timed(lambda: shoal.solve(a, b), lambda: None)
        _, theirs = timed(lambda: np.linalg.solve(a, b), lambda: None)
    else:
        torch = importlib.import_module("torch")
        peer, place = "PyTorch", torch.cuda.get_device_name()
        a, b = torch.tensor(a, device=device), torch.tensor(b, device=device)
        x, ours = timed(lambda: shoal.solve(a, b), torch.cuda.synchronize)
        _, theirs = timed(lambda: torch.linalg.solve_ex(a, b), torch.cuda.synchronize)
        x = x.cpu().numpy()
    print(f"{x.shape[0] * x.shape[1]:,} systems of 3×3 on {place}")
    print(f"Shoal {ours:.3g} ms, {peer} {theirs:.3g} ms: {theirs / ours:.1f} times as fast")
    return x


def worst_residual(a: Array, b: Array, x: Array) -> float:
    """‖b − A x‖ / (‖A‖ ‖x‖) in 1-norms, over every column of every system."""
    a = a.astype(np.float64)
    scale = abs(a).sum(-2).max(-1, keepdims=True) * abs(x).sum(-2)
    return float((abs(b - a @ x).sum(-2) / np.maximum(scale, 1e-300)).max())


def guided_filter(image: Array, radius: int, epsilon: float, device: str) -> Array:
    mean = local_mean(image, radius)
    covariance = local_mean(image[..., :, None] * image[..., None, :], radius)
    b = (covariance - mean[..., :, None] * mean[..., None, :]).astype(np.float32)
    a = b + epsilon * np.eye(3, dtype=np.float32)
    slope = solve_and_compare(a, b, device)
    print(f"worst relative residual {worst_residual(a, b, slope):.2g} (float32 epsilon is 1.2e-07)")
    offset = mean - np.einsum("...i,...ij->...j", mean, slope)
    return np.einsum("...i,...ij->...j", image, local_mean(slope, radius)) + local_mean(offset, radius)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", type=Path, help="by default scikit-image's astronaut (NASA)")
    parser.add_argument("--output", type=Path, default=Path("guided.png"))
    parser.add_argument("--radius", type=int, default=8, help="of the window, in pixels")
    parser.add_argument("--epsilon", type=float, default=0.01, help="variance below this is smoothed away")
    parser.add_argument("--device", choices=shoal.devices(), help="by default the GPU if there is one")
    options = parser.parse_args()
    if options.radius < 0 or not 1e-6 <= options.epsilon <= 1e6:
        parser.error("the radius must be 0 or more, and epsilon from 1e-6 (float32 would lose less) to 1e6")
    try:
        image = read_photograph(options.photograph)
        if options.photograph and options.output.exists() and options.output.samefile(options.photograph):
            raise ValueError("the output would replace it; choose another with --output")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"cannot filter {options.photograph}: {error}")
    result = guided_filter(image, options.radius, options.epsilon, options.device or shoal.devices()[:2][-1])
    try:
        Image.fromarray((255 * result.clip(0, 1)).round().astype(np.uint8)).save(options.output)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot write {options.output}: {error}")
    print(f"wrote {options.output}")


if __name__ == "__main__":
    main()
