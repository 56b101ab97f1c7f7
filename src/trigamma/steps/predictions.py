"""The table of a model's predictions on the test set."""

from typing import Any

import numpy as np

from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.steps.progress import Progress

CHUNK_VALUES = 2**23


def chunks(data: Dataset) -> list[slice]:
    """Parts of a data set that are small enough to hold several copies of."""
    size = max(2, CHUNK_VALUES // data.pixels[0].size)
    return [slice(start, start + size) for start in range(0, len(data), size)]


def prediction_columns(model: Classifier, test: Dataset) -> dict[str, Any]:
    """`sample_id`, `label`, `prediction` and `scores`."""
    progress, parts = Progress(len(test), "images"), []
    for part in chunks(test):
        parts.append(model.score(test.pixels[part]))
        progress(len(parts[-1]))
    scores = np.concatenate(parts)
    return {
        "sample_id": np.arange(len(test)),
        "label": test.labels,
        "prediction": model.decide(scores),
        "scores": scores,
    }
