"""The delivered model on clean images."""

import numpy as np

from trigamma.data.dataset import Labels
from trigamma.phrases import Phrase
from trigamma.scoring.intervals import rate
from trigamma.scoring.metrics import Predictions
from trigamma.scoring.outcome import Interval, Outcome, because
from trigamma.tables import Table

NO_CLASSIFIER = Phrase(
    "Not applicable: accuracy and γ1–γ3 are defined for classifiers, and this is a {task} model.",
    "不适用：准确率与 γ1 至 γ3 仅适用于分类模型，而被测模型为{task}模型。",
)
TASKS = {
    "detection": Phrase("detection", "目标检测"),
    "segmentation": Phrase("segmentation", "图像分割"),
}


class ModelScore(Outcome):
    """`model` in the summary."""

    clean_accuracy: float | None = None
    """None for a detector or a segmenter."""
    clean_accuracy_interval: Interval | None = None
    images: int
    correct: int | None = None
    classes: list[str] = []
    class_counts: list[int] = []


def count_by_class(labels: Labels, classes: int) -> list[int]:
    """The images of each class. A multi-label image counts for each of its own."""
    return (labels.sum(0) if labels.ndim == 2 else np.bincount(labels, minlength=classes)).tolist()


def score_dense_model(task: str, images: int) -> ModelScore:
    """A detector or a segmenter, whose images have no labels."""
    return ModelScore(images=images, **because("not_tested", NO_CLASSIFIER.fill(task=TASKS[task])))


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
