"""From a user's data set to 8-bit pixels on disk, with a catalogue of them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trigamma.config.data import DataSource
from trigamma.data.dataset import Labels
from trigamma.data.spec import InputSpec


@dataclass(frozen=True)
class Catalogue:
    """What is known of each image, in the order read."""

    labels: Labels
    digests: list[str]
    """SHA-256 of each image's stored H × W × C bytes."""
    origins: list[str]
    """The file or row that each image came from."""
    inferred_classes: list[str] | None
    """Set where labels were names that only their sorted order could map to outputs."""
    class_names: list[str] | None = None
    """The name of each label's index, where the data gives names."""


def read_dataset(
    source: DataSource,
    spec: InputSpec,
    target: Path,
    *,
    workers: int = 1,
    progress: Callable[[int], object] = lambda _: None,
) -> Catalogue:
    """Write the images to `target` as an N × H × W × C uint8 `.npy` file."""
    with np.load(source) as arrays:
        pixels, labels = arrays["x"], arrays["y"].astype(np.int64)
    pixels = pixels.reshape(*pixels.shape[:3], -1)
    with target.open("wb") as file:
        np.save(file, pixels)
    progress(len(pixels))
    digests = [hashlib.sha256(image.tobytes()).hexdigest() for image in pixels]
    return Catalogue(labels, digests, [f"x[{i}]" for i in range(len(labels))], None)
