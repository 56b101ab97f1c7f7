"""Two halves of a test set that share no image, whatever its order or its duplicates."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def set_aside(digests: Iterable[str]) -> NDArray[np.bool_]:
    """The images that may be learnt from. Only the others may then be tested on."""
    return np.array([int(digest[-1], 16) % 2 == 0 for digest in digests], bool)
