"""Keeping the images that are learnt from apart from those that are tested on.

Images are told apart by their digests, so neither order nor duplicates can mix the two.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def set_aside(digests: Iterable[str]) -> NDArray[np.bool_]:
    """The half of a test set that may be learnt from. Only the other may then be tested on."""
    return np.array([int(digest[-1], 16) % 2 == 0 for digest in digests], bool)


def among(digests: Iterable[str], others: Iterable[str]) -> NDArray[np.bool_]:
    """Which images are also among the others. `np.isin` is quadratic on arrays of objects."""
    known = set(others)
    return np.array([digest in known for digest in digests], bool)
