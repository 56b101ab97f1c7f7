"""95% intervals for the sampling of test images."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trigamma.scoring.outcome import Interval

Z = 1.959963984540054
RESAMPLES = 400


def wilson(hits: int, count: int) -> Interval:
    """Wilson's score interval, which keeps a width at 0% and 100%."""
    centre = (hits + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(hits * (count - hits) / count + Z**2 / 4) / (count + Z**2)
    return (centre - half if hits else 0.0), (centre + half if hits < count else 1.0)


def rate(name: str, hits: NDArray[np.bool_]) -> dict[str, Any]:
    """The fields `name` and `name_interval` for the share that is true. None of an empty set."""
    if not len(hits):
        return {}
    return {name: float(hits.mean()), f"{name}_interval": wilson(int(hits.sum()), len(hits))}


def bootstrap(statistic: Callable[[NDArray[np.int64]], float], count: int) -> Interval:
    """The percentile interval of a statistic of row positions. The same draws every time."""
    return percentiles([statistic(rows) for rows in resamples(count)])


def resamples(count: int) -> Iterator[NDArray[np.int64]]:
    """The row positions of each bootstrap draw."""
    rng = np.random.default_rng(0)
    return (rng.integers(count, size=count) for _ in range(RESAMPLES))


def percentiles(values: ArrayLike) -> Interval:
    """The interval of a statistic, from its value on each draw."""
    low, high = np.nanquantile(np.asarray(values, np.float64), [0.025, 0.975])
    return float(low), float(high)
