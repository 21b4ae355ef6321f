"""Smooths a photograph and keeps its edges, by the colour guided filter of He, Sun and Tang (2010).

Near each pixel the output is modelled as Aᵀ colour + offset. With Σ the covariance of the colours there,
A solves (Σ + ε I) A = Σ: one 3×3 system for each pixel.
"""

import numpy as np
from scipy.ndimage import uniform_filter
from skimage import data

import shoal
from photographs import Array, command_line, compared, module_for, to_device, to_host, transform


def local_mean(values: Array, radius: int) -> Array:
    return uniform_filter(values, 2 * radius + 1, axes=(0, 1))


def solve_and_compare(a: Array, b: Array, device: str) -> Array:
    a, b = to_device(a, device), to_device(b, device)
    peer = np.linalg.solve if device == "cpu" else module_for(device).linalg.solve_ex
    task = f"{a.shape[0] * a.shape[1]:,} systems of 3×3"
    return to_host(compared(task, lambda: shoal.solve(a, b), lambda: peer(a, b), device))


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
    parser = command_line(__doc__, "astronaut (NASA)", "guided.png", radius=8)
    parser.add_argument("--epsilon", type=float, default=0.01, help="variance below this is smoothed away")
    options = parser.parse_args()
    if options.radius < 0 or not 1e-6 <= options.epsilon <= 1e6:
        parser.error("the radius must be 0 or more, and epsilon from 1e-6 (float32 would lose less) to 1e6")
    transform(
        options,
        data.astronaut,
        lambda image: guided_filter(image, options.radius, options.epsilon, options.device),
    )


if __name__ == "__main__":
    main()
