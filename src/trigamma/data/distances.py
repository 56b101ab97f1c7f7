"""How far changed images are from their originals: the evidence for clause 5.3.2 d."""

import numpy as np
from numpy.typing import NDArray

from trigamma.data.dataset import Pixels

SSIM_WINDOW = 7


def norms(originals: Pixels, changed: Pixels) -> dict[str, NDArray[np.float64]]:
    """L∞ and L2 on the [0, 1] scale, and L0 as the share of pixel positions changed."""
    change = changed.astype(np.int32) - originals
    return {
        "linf": np.abs(change).max(axis=(1, 2, 3)) / 255,
        "l2": np.sqrt(np.square(change).sum(axis=(1, 2, 3), dtype=np.int64)) / 255,
        "l0": change.any(axis=3).mean(axis=(1, 2)),
    }


def distances(originals: Pixels, changed: Pixels) -> dict[str, NDArray[np.float64]]:
    """The norms, PSNR in decibels (infinite for an unchanged image), and SSIM."""
    measured = norms(originals, changed)
    with np.errstate(divide="ignore"):
        psnr = 10 * np.log10(np.prod(originals.shape[1:]) / measured["l2"] ** 2)
    return measured | {"psnr": psnr, "ssim": ssim(originals, changed)}


def ssim(originals: Pixels, changed: Pixels) -> NDArray[np.float64]:
    """Structural similarity (Wang et al., 2004), with a uniform window and sample covariance."""
    step = max(1, 2**16 // int(np.prod(originals.shape[1:])))
    starts = range(0, len(originals), step)
    parts = [_ssim(originals[i : i + step], changed[i : i + step]) for i in starts]
    return np.concatenate([np.empty(0), *parts])


def _ssim(originals: Pixels, changed: Pixels) -> NDArray[np.float64]:
    side = min(SSIM_WINDOW, *originals.shape[1:3])
    count = side * side

    def window_sums(values: NDArray[np.int32]) -> NDArray[np.float64]:
        height, width = (n - side + 1 for n in values.shape[1:3])
        rows = sum((values[:, i : i + height] for i in range(1, side)), values[:, :height])
        sums = sum((rows[:, :, i : i + width] for i in range(1, side)), rows[:, :, :width])
        return sums.astype(np.float64)

    x, y = originals.astype(np.int32), changed.astype(np.int32)
    mean_x, mean_y = window_sums(x) / count, window_sums(y) / count
    cross, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    covariance = (window_sums(x * y) - count * cross) / max(count - 1, 1)
    variances = (window_sums(x * x + y * y) - count * squares) / max(count - 1, 1)
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    similarity = (2 * cross + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))
    return similarity.mean(axis=(1, 2, 3))
