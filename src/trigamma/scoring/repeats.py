"""F of a model, or its mean over the repeats of a training, with the spread of both samplings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trigamma.config.metric import Metric
from trigamma.scoring.intervals import percentiles
from trigamma.scoring.metrics import Predictions, estimate, measure, resampled
from trigamma.scoring.outcome import Interval
from trigamma.tables import Table


class Repeats:
    """Prediction tables on one test set. Each figure is computed once, however many rows use it."""

    def __init__(self, metric: Metric, tables: Sequence[Table]) -> None:
        self.metric, self._tables = metric, tables
        self.skipped = next(filter(None, (table.skipped for table in tables)), None)
        self.diverged = any(table.facts.get("diverged") for table in tables)

    @cached_property
    def runs(self) -> list[Predictions]:
        """The answers of each repeat."""
        return [Predictions.of(table, self.metric) for table in self._tables]

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """F of each repeat."""
        return np.array([measure(self.metric, run) for run in self.runs])

    @property
    def mean(self) -> float:
        """F."""
        return float(self.values.mean())

    @cached_property
    def draws(self) -> NDArray[np.float64]:
        """F on each bootstrap draw of the test images."""
        return np.mean([resampled(self.metric, run) for run in self.runs], axis=0)

    @cached_property
    def interval(self) -> Interval:
        """For the sampling of test images."""
        exact = self.metric == "accuracy" and len(self.runs) == 1
        # `estimate` also refuses an F that is not defined.
        if exact or np.isnan(self.mean):
            return estimate(self.metric, self.runs[0])[1]
        return percentiles(self.draws)

    def on(self, rows: NDArray[np.bool_]) -> float | None:
        """F on some of the images, if it is defined there."""
        if not rows.any():
            return None
        value = float(np.mean([measure(self.metric, run[rows]) for run in self.runs]))
        return None if np.isnan(value) else value


def seed_interval(values: NDArray[np.float64]) -> Interval:
    """Student's 95% interval for the mean of two or more repeats."""
    from scipy.special import stdtrit

    half = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)
