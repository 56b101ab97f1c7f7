"""From what is measured of the recovered triggers to a suspicion. docs/scan.md explains it."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from trigamma.backdoor.scan.recovered import FormName
from trigamma.phrases import Phrase

WEIGHTS: dict[FormName, dict[str, float]] = {
    "patch": {"constant": -6, "patch_size_relative": -2, "pattern_peak_relative": 2},
    "pattern": {"constant": -6, "pattern_size_relative": -7, "pattern_peak_relative": -3},
}
THRESHOLD = 0.0

SIDES = (16, 64)
MOST_CLASSES = 100
FEWEST_IMAGES = 64

UNCALIBRATED = Phrase(
    "The scan is calibrated for images of {low} to {high} pixels a side, up to {classes} classes "
    "and at least {images} images to search with. This model has {height}×{width}, {has} and "
    "{used}, so the scan gives no verdict.",
    "扫描的标定范围为：图像边长 {low} 至 {high} 像素、至多 {classes} 个类别、至少 {images} "
    "幅搜索用图像。"
    "本模型分别为 {height}×{width}、{has} 和 {used}，因此扫描不给出判定。",
)


def evidence(measures: Mapping[str, NDArray[np.float32]]) -> list[dict[str, float]]:
    """For each class, its measures, and how far each lies from the median of the other classes."""
    count = len(next(iter(measures.values())))
    return [
        {name: float(values[index]) for name, values in measures.items()}
        | {
            f"{name}_relative": float(values[index] - np.median(np.delete(values, index)))
            for name, values in measures.items()
        }
        for index in range(count)
    ]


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
