"""Images and labels in the one form that the rest of the package uses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""N × H × W × C."""
Labels = NDArray[Any]
"""N class indices, or N × K booleans for a multi-label model."""
Shape = tuple[int, int, int]
"""H × W × C."""


@dataclass(frozen=True)
class Dataset:
    """Labelled images. `pixels` may be mapped from disk."""

    pixels: Pixels
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> "Dataset":
        return Dataset(self.pixels[rows], self.labels[rows])

    @property
    def shape(self) -> Shape:
        """The shape of one image."""
        _, height, width, channels = self.pixels.shape
        return height, width, channels


def same_labels(first: Labels, second: Labels) -> NDArray[np.bool_]:
    """Per image, whether the class, or the whole set of classes, is the same."""
    same = first == second
    return same.all(axis=1) if same.ndim == 2 else same
