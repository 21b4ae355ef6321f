"""Adds noise to a photograph and takes it out again. The picture has the noisy one left of the result.

Patches that look alike, as the rows of a matrix, are nearly of low rank, and noise is not. So each group's
singular values are shrunk, by the rule of Gavish and Donoho (2017), and the patches are averaged back in.
"""

import math
import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, idct
from skimage import data
from skimage.transform import rescale

import shoal
from photographs import Array, command_line, compared, module_for, to_device, to_host, transform

SIDE = 5  # of a patch
STEP = 4  # between the patches that start a group
GROUP = 32  # the most rows that cuSOLVER's batched SVD takes
MOST_PIXELS = 1 << 20  # the groups and their factors take some kilobytes a pixel
CPU_PEER_BATCH = 2000  # NumPy would take most of the run over them all
AGREEMENT = 1e-4  # as a root mean square, since the rule magnifies rounding in a value at its threshold


def similar_patches(padded: Array, radius: int) -> Array:
    """For each group, the flat index of each pixel of each patch."""
    patches = sliding_window_view(padded, (SIDE, SIDE), (0, 1))
    height, width = (size - 2 * radius for size in patches.shape[:2])

    def shifted(y: int, x: int) -> Array:
        return patches[y : y + height : STEP, x : x + width : STEP]

    own, shifts = shifted(radius, radius).copy(), list(np.ndindex(2 * radius + 1, 2 * radius + 1))
    distances = np.stack([((shifted(*shift) - own) ** 2).sum((2, 3, 4)).ravel() for shift in shifts], 1)
    distances[:, len(shifts) // 2] = -1  # each patch is in its own group, so that every pixel is in one
    index = np.arange(padded[..., 0].size).reshape(padded.shape[:2])
    nearest = index[tuple(np.transpose(shifts))][distances.argpartition(GROUP)[:, :GROUP]]
    return (
        index[:height:STEP, :width:STEP].reshape(-1, 1, 1) + nearest[..., None] + index[:SIDE, :SIDE].ravel()
    )


def low_rank(factors: Array, noise: float) -> Array:
    """Values that noise alone could reach become zero, and the others lose its share."""
    u, values, vh = factors
    low, high = (noise * (math.sqrt(GROUP) + sign * SIDE) for sign in (-1, 1))
    values = values.clip(high)
    shrunk = ((values - high) * (values + high) * (values**2 - low**2)) ** 0.5 / values
    return to_host((u * shrunk[..., None, :]) @ vh)


def shrink_and_compare(groups: Array, noise: float, device: str) -> Array:
    a = to_device(groups.reshape(-1, GROUP, SIDE * SIDE), device)
    every = math.ceil(len(a) / CPU_PEER_BATCH) if device == "cpu" else 1
    sample = a[::every]

    def peer() -> Array:
        return module_for(device).linalg.svd(sample, full_matrices=False)

    task = f"{len(a):,} SVDs of {GROUP}×{SIDE * SIDE}"
    factors = compared(task, lambda: shoal.svd(a, full_matrices=False), peer, device, len(sample) / len(a))
    result = low_rank(factors, noise)
    difference = np.mean((result[::every] - low_rank(peer(), noise)) ** 2) ** 0.5
    print(f"the two sets of patches differ by {difference:.2g} RMS (an 8-bit step is 0.0039)")
    if not difference < AGREEMENT:
        sys.exit("Shoal and the peer disagree")
    return result.reshape(groups.shape)


def denoise(noisy: Array, noise: float, radius: int, device: str) -> Array:
    margins = [(radius, radius + SIDE - 1)] * 2 + [(0, 0)]
    # An orthogonal change to brightness and two colour differences leaves the noise as it was.
    padded = np.pad(dct(noisy, norm="ortho"), margins, "symmetric").astype(np.float32)
    pixels = similar_patches(padded, radius)
    groups = padded.reshape(-1, 3).T.take(pixels, 1)
    mean = groups.mean(-2, keepdims=True)
    patches = shrink_and_compare(groups - mean, noise, device) + mean

    def totals(values: Array) -> Array:
        summed = np.bincount(pixels.ravel(), values, padded[..., 0].size).reshape(padded.shape[:2])
        return summed[radius : radius + noisy.shape[0], radius : radius + noisy.shape[1]]

    return idct(np.dstack([totals(x.ravel()) for x in patches]) / totals(None)[..., None], norm="ortho")


def psnr(image: Array, clean: Array) -> float:
    """In decibels."""
    return -10 * math.log10(max(np.mean((image.clip(0, 1) - clean) ** 2), 1e-30))


def before_and_after(clean: Array, noise: float, radius: int, device: str) -> Array:
    if (scale := math.sqrt(MOST_PIXELS / clean[..., 0].size)) < 1:
        clean = rescale(clean, scale, channel_axis=-1)
        print(f"reduced to {clean.shape[1]}×{clean.shape[0]} pixels")
    noisy = clean + np.random.default_rng(0).normal(0, noise, clean.shape)
    result = denoise(noisy, noise, radius, device)
    print(f"PSNR {psnr(noisy, clean):.1f} dB before, {psnr(result, clean):.1f} dB after")
    return np.hstack([noisy, result])


def main() -> None:
    parser = command_line(__doc__, "cat (Stefan van der Walt, CC0)", "denoised.png", radius=6)
    parser.add_argument("--noise", type=float, default=0.1, help="its standard deviation, where white is 1")
    options = parser.parse_args()
    if not 3 <= options.radius <= 20 or not 0.001 <= options.noise <= 1:
        parser.error("the radius must be from 3 to 20, and the noise from 0.001 to 1")
    transform(
        options,
        data.chelsea,
        lambda image: before_and_after(image, options.noise, options.radius, options.device),
    )


if __name__ == "__main__":
    main()
