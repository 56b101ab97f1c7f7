"""The test images that the search is given. Its triggers are tested on the others."""

import numpy as np
from numpy.typing import NDArray

from trigamma.data.dataset import Labels
from trigamma.data.sampling import balanced_order


def search_rows(
    labels: Labels, digests: NDArray[np.str_], most: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """At most half of the different images, balanced over the classes.

    A class gives up more than half of its own only when the others have given all that they may.
    """
    distinct = np.unique(digests, return_index=True)[1]
    order = distinct[balanced_order(labels[distinct], rng)]
    allowance = np.bincount(labels[order]) / 2
    over_half = np.zeros(len(order), bool)
    for position, label in enumerate(labels[order]):
        allowance[label] -= 1
        over_half[position] = allowance[label] < 0
    count = min(most, len(order) // 2)
    return np.sort(order[np.argsort(over_half, kind="stable")][:count])
