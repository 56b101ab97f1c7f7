"""The table of a model's predictions on the test set."""

from typing import Any

import numpy as np

from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.steps.progress import Progress


def prediction_columns(model: Classifier, test: Dataset) -> dict[str, Any]:
    """`sample_id`, `label`, `prediction` and `scores`."""
    progress, parts = Progress(len(test), "images"), []
    for rows in test.chunks(np.arange(len(test))):
        parts.append(model.score(test.pixels[rows]))
        progress(len(rows))
    scores = np.concatenate(parts)
    return {
        "sample_id": np.arange(len(test)),
        "label": test.labels,
        "prediction": model.decide(scores),
        "scores": scores,
    }
