"""The data and recipe that a control shares with the poisoned runs beside it."""

import numpy as np
from numpy.typing import NDArray

from trigamma.config.fields import Settings
from trigamma.data.dataset import Dataset
from trigamma.data.sampling import balanced_order
from trigamma.randomness import stream
from trigamma.training.recipe import Mode, Recipe

PART = 0.25
PART_LIMITS = (500, 5000)


class Course(Settings):
    """One way to train a copy of the model."""

    mode: Mode
    split: str
    part: bool
    """Whether only a part is used, as when training data stands in for an incremental set."""
    recipe: Recipe
    seed: int

    def select(self, data: Dataset) -> tuple[Dataset, NDArray[np.int64]]:
        """The clean images to train on, and their positions in the split."""
        if not self.part:
            return data, np.arange(len(data))
        count = int(np.clip(PART * len(data), *PART_LIMITS))
        rows = np.sort(balanced_order(data.labels, stream(self.seed, "incremental"))[:count])
        return data[rows], rows
