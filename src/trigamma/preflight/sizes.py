"""What the size of later jobs is estimated from."""

import time
from collections.abc import Mapping, Sized
from typing import Any

from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.models.hardware import pixel_batch


def measure_sizes(
    model: Classifier,
    timed: Dataset,
    splits: Mapping[str, Sized],
    classes: int,
    activation_bytes: int,
) -> dict[str, Any]:
    """`seconds_per_pass` is for one image, in a batch of `timed` that the model has seen once."""
    batch = timed[: pixel_batch(timed.shape, model.device)]
    model.score(batch.pixels)
    began = time.perf_counter()
    model.score(batch.pixels)
    seconds = time.perf_counter() - began
    return {
        "images": {name: len(split) for name, split in splits.items()},
        "shape": timed.shape,
        "classes": classes,
        "parameters": sum(p.numel() for p in model.parameters()),
        "activation_bytes": activation_bytes,
        "seconds_per_pass": seconds / len(batch),
    }
