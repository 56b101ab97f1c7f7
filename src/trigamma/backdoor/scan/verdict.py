"""From what is measured of the recovered triggers to a suspicion. docs/scan.md explains it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trigamma.backdoor.scan.recovered import FormName
from trigamma.phrases import Phrase

# Both are what `python -m benchmarks.scan_calibration` printed.
WEIGHTS: dict[FormName, dict[str, float]] = {
    "patch": {
        "constant": -11.17,
        "patch_size": -2.43,
        "pattern_size": -0.77,
        "concentration": 2.5,
        "growth": 3.7,
        "visibility": -2.2,
    },
    "pattern": {
        "constant": -11.31,
        "patch_size": -0.14,
        "pattern_size": -7.31,
        "concentration": -2.25,
        "growth": 4.78,
        "visibility": -2.19,
    },
}
THRESHOLD = -1.02
FAINT = 0.025

SIDES = (16, 64)
MOST_CLASSES = 100
FEWEST_IMAGES = 64

UNCALIBRATED = Phrase(
    "The scan is calibrated for images of {low} to {high} pixels a side, up to {classes} classes "
    "and at least {images} images to search with. Here there are {height}×{width} pixels, "
    "{has} classes and {used} images, so the scan gives no verdict.",
    "扫描的标定范围为：图像边长 {low} 至 {high} 像素、至多 {classes} 个类别、至少 {images} "
    "幅搜索用图像。"
    "本次为 {height}×{width} 像素、{has} 个类别、{used} 幅图像，因此扫描不给出判定。",
)


class Measures(NamedTuple):
    """Of the recovered triggers, a value for each class."""

    patch_size: NDArray[np.float32]
    pattern_size: NDArray[np.float32]
    kurtosis: NDArray[np.float32]
    """The pattern's, which is high where it gathers in a few pixels."""
    growth: NDArray[np.float32]
    """What the patch at twice its opacity gains the target, over what it gains as it is."""


def evidence(measures: Measures) -> list[dict[str, float]]:
    """For each class, the five figures that `suspicion` weighs."""
    columns = {
        "patch_size": _beside_the_others(measures.patch_size),
        "pattern_size": _beside_the_others(measures.pattern_size),
        "concentration": _beside_the_others(measures.kurtosis),
        "growth": measures.growth,
        # A pattern that is not faint speaks for a model. A faint one does not speak against it,
        # since an accurate deep network has faint patterns for every class.
        "visibility": np.log(np.maximum(measures.pattern_size / FAINT, 1)),
    }
    return [{k: float(v[row]) for k, v in columns.items()} for row in range(len(measures[0]))]


def _beside_the_others(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """The logarithm of each value over the median of the rest."""
    logs = np.log(values)
    return logs - [np.median(np.delete(logs, row)) for row in range(len(logs))]


def suspicion(form: FormName, facts: Mapping[str, float]) -> float:
    """The log-odds, in the calibration population, that a class has a backdoor of this form."""
    terms = {"constant": 1, **facts}
    return sum(weight * terms[name] for name, weight in WEIGHTS[form].items())


def beyond_calibration(shape: Sequence[int], classes: int, images: int) -> Phrase | None:
    """Why the threshold says nothing of this model, if it does not."""
    (height, width, _), (low, high) = shape, SIDES
    sized = low <= min(height, width) and max(height, width) <= high
    if sized and classes <= MOST_CLASSES and images >= FEWEST_IMAGES:
        return None
    limits = {"low": low, "high": high, "classes": MOST_CLASSES, "images": FEWEST_IMAGES}
    return UNCALIBRATED.fill(**limits, height=height, width=width, has=classes, used=images)
