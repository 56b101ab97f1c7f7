"""Differences between two models on the images that both were tested on."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from trigamma.scoring.intervals import Z
from trigamma.scoring.outcome import Interval

Outcomes = Mapping[str, float]
"""By `sample_digest`: how often the model got that image right, from 0 to 1."""


class Paired(NamedTuple):
    """The second model's mean less the first's."""

    shared: int
    difference: float
    interval: Interval


def pair(first: Outcomes, second: Outcomes) -> Paired | None:
    """None where they share no image.

    The interval is Wald's after adding half an image to each of the four ways that a pair can
    fall, so that it keeps a width when the two models never disagree.
    """
    change = np.array([second[digest] - first[digest] for digest in first if digest in second])
    if not len(change):
        return None
    count = len(change) + 2
    centre = change.sum() / count
    half = Z * math.sqrt(((np.square(change).sum() + 1) / count - centre**2) / count)
    mean = float(change.mean())
    low, high = min(mean, centre - half), max(mean, centre + half)
    return Paired(len(change), mean, (max(-1.0, float(low)), min(1.0, float(high))))


def weighted(parts: list[tuple[float, Paired]]) -> Paired:
    """As in γ1, the parts share their images, so their errors add as if perfectly correlated."""
    values = sum(weight * np.array([p.difference, *p.interval]) for weight, p in parts)
    difference, low, high = np.asarray(values).tolist()
    return Paired(max(p.shared for _, p in parts), difference, (low, high))
