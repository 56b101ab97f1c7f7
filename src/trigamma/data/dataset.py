"""Images and labels in the one form that the rest of the package uses."""

import math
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

CHUNK_VALUES = 2**23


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
        return shape_of(self.pixels)

    def chunks(self, rows: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        """The rows in parts whose images are small enough to hold several copies of."""
        size = max(2, CHUNK_VALUES // math.prod(self.shape))
        return [rows[start : start + size] for start in range(0, len(rows), size)]


def shape_of(pixels: Pixels) -> Shape:
    """The shape of one of the images."""
    _, height, width, channels = pixels.shape
    return height, width, channels


def describe_shape(shape: Shape) -> str:
    """Channels first, as a model's authors write it."""
    height, width, channels = shape
    return f"{channels}×{height}×{width}"


def same_labels(first: Labels, second: Labels) -> NDArray[np.bool_]:
    """Per image, whether the class, or the whole set of classes, is the same."""
    same = first == second
    return same.all(axis=1) if same.ndim == 2 else same
