"""The data and recipe that a control shares with the poisoned runs beside it."""

from collections.abc import Mapping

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
        order = balanced_order(data.labels, stream(self.seed, "incremental"))
        rows = np.sort(order[: self.size({self.split: len(data)})])
        return data[rows], rows

    def size(self, images: Mapping[str, int]) -> int:
        """The number of clean images, given that of each split."""
        count = images[self.split]
        return min(count, int(np.clip(PART * count, *PART_LIMITS))) if self.part else count

    def passes(self, images: Mapping[str, int]) -> int:
        """The work of one training. Backward counts twice, as the weights need gradients too."""
        return 3 * self.recipe.epochs * self.size(images)
