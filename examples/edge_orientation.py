"""Colours each pixel of a photograph by the direction of the edges near it.

With G the 2×k matrix of the gradients in a window, G Gᵀ is the structure tensor. The eigenvector of its
smaller eigenvalue runs along the edge. Hue is that direction: red for level edges, and cyan for upright ones.
Brightness is the edge's strength, and white marks corners, where no direction prevails.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter
from skimage import color, data

import shoal
from photographs import Array, command_line, compared, module_for, to_device, to_host, transform

CHANNELS = 3
PEER_BATCH = 8192  # cuSOLVER asks for too much scratch to take a whole picture


def gradients(image: Array, margin: int) -> Array:
    """For each row, the rightward and the upward derivative of each channel of each pixel."""
    right, down = (gaussian_filter(image, 1, order, axes=(0, 1)) for order in ((0, 1), (1, 0)))
    both = np.pad(np.stack([right, -down], 1), [(margin, margin), (0, 0), (margin, margin), (0, 0)])
    return both.reshape(len(both), 2, -1).astype(np.float32)


def structure_tensors(image: Array, radius: int, device: str) -> Array:
    """Each row of a window is one product. Shoal reads these overlapping rows where they lie."""
    side, lines = 2 * radius + 1, to_device(gradients(image, radius), device)
    if device == "cpu":
        g = sliding_window_view(lines, side * CHANNELS, -1)[:, :, ::CHANNELS].swapaxes(1, 2)
    else:
        g = lines.unfold(-1, side * CHANNELS, CHANNELS).swapaxes(1, 2)
    task = f"{g.shape[0] * g.shape[1]:,} products of 2×{g.shape[-1]}"
    rows = compared(task, lambda: shoal.syrk(g), lambda: g @ g.mT, device)
    return sum(rows[first : first + len(image)] for first in range(side))


def decompose_and_compare(tensors: Array, device: str) -> list[Array]:
    flat, peer = tensors.reshape(-1, 2, 2), module_for(device).linalg.eigh
    parts = [flat[first : first + PEER_BATCH] for first in range(0, len(flat), PEER_BATCH)]
    task = f"{len(flat):,} eigenproblems of 2×2"
    return [*map(to_host, compared(task, lambda: shoal.eigh(tensors), lambda: [*map(peer, parts)], device))]


def worst_residual(a: Array, values: Array, vectors: Array) -> float:
    """‖A V − V D‖ / ‖A‖ in 1-norms, over every pixel."""
    a, vectors = a.astype(np.float64), vectors.astype(np.float64)
    error, scale = (abs(x).sum(-2).max(-1) for x in (a @ vectors - vectors * values[..., None, :], a))
    return float((error / np.maximum(scale, np.finfo(np.float32).tiny)).max())


def edge_orientation(image: Array, radius: int, device: str) -> Array:
    tensors = structure_tensors(image, radius, device)
    values, vectors = decompose_and_compare(tensors, device)
    residual = worst_residual(to_host(tensors), values, vectors)
    print(f"worst relative residual {residual:.2g} (float32 epsilon is 1.2e-07)")
    along, across = np.moveaxis(np.sqrt(values.clip(0)), -1, 0)
    faint = 1e-3  # about the least step of an 8-bit picture
    hue = np.arctan2(vectors[..., 1, 0], vectors[..., 0, 0]) / np.pi % 1
    saturation = 1 - (along / across.clip(faint)) ** 2
    brightness = np.sqrt(across / np.quantile(across, 0.98).clip(faint)).clip(0, 1)
    return color.hsv2rgb(np.dstack([hue, saturation, brightness]))


def main() -> None:
    parser = command_line(__doc__, "coffee cup (Rachel Michetti, CC0)", "edges.png", radius=2)
    options = parser.parse_args()
    if not 0 <= options.radius <= 100:
        parser.error("the radius must be from 0 to 100")
    transform(options, data.coffee, lambda image: edge_orientation(image, options.radius, options.device))


if __name__ == "__main__":
    main()
