"""F in formulas 2 and 3."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trigamma.config.metric import Metric
from trigamma.data.dataset import Labels, same_labels
from trigamma.errors import InputError
from trigamma.scoring.intervals import percentiles, resamples, wilson
from trigamma.scoring.outcome import Interval
from trigamma.tables import Table


@dataclass(frozen=True)
class Predictions:
    """A model's answers beside the true labels."""

    labels: Labels
    predictions: Labels
    scores: NDArray[np.float32] | None = None

    @classmethod
    def of(cls, table: Table, metric: Metric, prefix: str = "") -> "Predictions":
        """A table's `prediction` column, with its `scores` where the metric ranks by them."""
        scores = table[f"{prefix}scores"] if metric == "auc" else None
        return cls(table["label"], table[f"{prefix}prediction"], scores)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> "Predictions":
        scores = None if self.scores is None else self.scores[rows]
        return Predictions(self.labels[rows], self.predictions[rows], scores)

    @property
    def right(self) -> NDArray[np.bool_]:
        """Which answers are correct."""
        return same_labels(self.labels, self.predictions)


def measure(metric: Metric, answers: Predictions) -> float:
    """F, macro-averaged over the classes that have images. NaN for the AUC of one class."""
    if metric == "accuracy":
        return float(answers.right.mean())
    if metric != "auc":
        return _macro_average(metric, answers)
    # scikit-learn takes a second to import, and only this metric needs it.
    from sklearn.metrics import roc_auc_score

    present = np.unique(answers.labels)
    if len(present) < 2:
        return float("nan")
    ranks = _log_chances(answers)[:, present]
    return float(roc_auc_score(answers.labels[:, None] == present, ranks))


def _macro_average(metric: Metric, answers: Predictions) -> float:
    """scikit-learn's own checks its input on every call, which would be most of a bootstrap."""
    labels, predictions = answers.labels, answers.predictions
    present, images = np.unique(labels, return_counts=True)
    hits, said = (
        np.bincount(classes, minlength=present[-1] + 1)[present]
        for classes in (labels[answers.right], predictions)
    )
    totals = {"precision": said.clip(1), "recall": images, "f1": (said + images) / 2}
    return float(np.mean(hits / totals[metric]))


def resampled(metric: Metric, answers: Predictions) -> NDArray[np.float64]:
    """F on each bootstrap draw. Sets of one size share their draws, so differences are paired."""
    if metric == "auc":
        return _resampled_auc(answers)
    if metric == "accuracy":
        right = answers.right
        return np.array([np.count_nonzero(right[r]) for r in resamples(len(right))]) / len(right)
    return np.array([measure(metric, answers[rows]) for rows in resamples(len(answers))])


def _resampled_auc(answers: Predictions) -> NDArray[np.float64]:
    """A draw only reweights the images, so each class is sorted once and not once a draw."""
    weights = np.array([np.bincount(r, minlength=len(answers)) for r in resamples(len(answers))])
    chances, areas = _log_chances(answers), []
    for label in np.unique(answers.labels):
        own, others = answers.labels == label, np.flatnonzero(answers.labels != label)
        others = others[np.argsort(chances[others, label])]
        below = np.pad(weights[:, others].cumsum(1), ((0, 0), (1, 0)))
        ranked, found = chances[others, label], chances[own, label]
        # Twice the images of other classes that each one outranks, a tie counting as half.
        beaten = (
            below[:, ranked.searchsorted(found)] + below[:, ranked.searchsorted(found, "right")]
        )
        pairs = 2 * weights[:, own].sum(1) * below[:, -1]
        areas.append(np.ma.divide((weights[:, own] * beaten).sum(1), pairs))
    return np.ma.stack(areas).mean(0).filled(np.nan)


def _log_chances(answers: Predictions) -> NDArray[np.float64]:
    from scipy.special import log_softmax

    assert answers.scores is not None
    return log_softmax(answers.scores.astype(np.float64), axis=1)


def estimate(metric: Metric, answers: Predictions) -> tuple[float, Interval]:
    """F and its interval."""
    value = measure(metric, answers)
    if np.isnan(value):
        raise InputError(
            "AUC needs images of two classes, and the set has one; use another `metric`"
        )
    if metric == "accuracy":
        return value, wilson(int(answers.right.sum()), len(answers))
    return value, percentiles(resampled(metric, answers))
