"""The delivered model on clean images."""

import numpy as np

from trigamma.data.dataset import Labels
from trigamma.scoring.intervals import rate
from trigamma.scoring.metrics import Predictions
from trigamma.scoring.outcome import Interval, Outcome
from trigamma.tables import Table


class ModelScore(Outcome):
    """`model` in the summary."""

    clean_accuracy: float
    clean_accuracy_interval: Interval
    images: int
    correct: int
    classes: list[str]
    class_counts: list[int]


def count_by_class(labels: Labels, classes: int) -> list[int]:
    """The images of each class. A multi-label image counts for each of its own."""
    return (labels.sum(0) if labels.ndim == 2 else np.bincount(labels, minlength=classes)).tolist()


def score_model(clean: Table) -> ModelScore:
    """From the table of clean predictions."""
    right, classes = Predictions.of(clean, "accuracy").right, clean.facts["classes"]
    return ModelScore(
        **rate("clean_accuracy", right),
        images=len(right),
        correct=int(right.sum()),
        classes=classes,
        class_counts=count_by_class(clean["label"], len(classes)),
    )
