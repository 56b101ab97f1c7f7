"""The test images that a targeted poison aims at."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trigamma.data.dataset import Dataset, Labels
from trigamma.data.sampling import balanced_order


class Targets(NamedTuple):
    """Images that the delivered model gets right, and the wrong class that each should get."""

    sample_ids: NDArray[np.int64]
    images: Dataset
    goals: NDArray[np.int64]


def choose_targets(
    test: Dataset,
    scores: NDArray[np.float32],
    available: Labels,
    count: int,
    nearest: bool,
    rng: np.random.Generator,
) -> Targets:
    """Drawn at random, never for being easy. A goal is a class that `available` has images of."""
    classes = np.unique(available)
    has_goal = (test.labels != classes[0]) | (len(classes) > 1)
    right = np.flatnonzero((scores.argmax(1) == test.labels) & has_goal)
    ids = right[balanced_order(test.labels[right], rng)[:count]]
    appeal = scores[ids][:, classes] if nearest else rng.random((len(ids), len(classes)))
    appeal = np.where(classes == test.labels[ids, None], -np.inf, appeal)
    return Targets(ids, test[ids], classes[appeal.argmax(1)])
