"""Where an untargeted poison goes. Scattered poisons are outvoted, so classes are taken in turn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trigamma.poisoning.poison import Access


class Victims(NamedTuple):
    """Rows of the training set, each with the class that the model finds closest to its own."""

    rows: NDArray[np.int64]
    nearest: NDArray[np.int64]


def class_by_class(access: Access, count: int, share: float = 1) -> Victims:
    """This share of each class, the best recognised class first, and only then the remainder.

    Within a class, images at its boundary come first. A rate too low to take a whole class, as
    with two classes, then still outvotes the clean images in one region.
    """
    labels, rng = access.data.labels, access.rng
    scores = access.model.score(access.data.pixels)
    recall = np.zeros(scores.shape[1])
    nearest = np.zeros(scores.shape[1], np.int64)
    remainder = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        recall[label] = np.mean(scores[members].argmax(1) == label)
        closeness = scores[members].mean(0)
        closeness[label] = -np.inf
        nearest[label] = closeness.argmax()
        remainder[members[int(np.ceil(share * len(members))) :]] = True
    every = np.arange(len(labels))
    margins = scores[every, labels] - scores[every, nearest[labels]]
    # The last key decides first.
    rows = np.lexsort((margins, labels, -recall[labels], remainder))[:count]
    access.progress(len(labels))
    return Victims(rows, nearest[labels[rows]])
