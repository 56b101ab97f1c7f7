"""Whether the model fails on a mutant."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from trigamma.coverage.settings import Generation
from trigamma.data.dataset import Dataset, same_labels
from trigamma.models.classifier import Classifier

Columns = dict[str, Any]


class Oracle(Protocol):
    """Knows what the model should say of each test image."""

    def compare(self, sample_ids: Sequence[int], outputs: NDArray[Any]) -> Columns:
        """`failed`, and the evidence, for the model's outputs on mutants of these images."""


class LabelOracle:
    """A mutant has its seed's label."""

    def __init__(self, model: Classifier, test: Dataset) -> None:
        self._model, self._labels = model, test.labels

    def compare(self, sample_ids: Sequence[int], outputs: NDArray[Any]) -> Columns:
        labels, predictions = self._labels[list(sample_ids)], self._model.decide(outputs)
        failed = ~same_labels(labels, predictions)
        return {"label": labels, "prediction": predictions, "failed": failed}


class SeedOracle:
    """A mutant should get the boxes or the mask that the model gives its seed."""

    def __init__(
        self,
        model: Classifier,
        test: Dataset,
        overlap: Callable[[NDArray[Any], NDArray[Any]], float],
        least: float,
    ) -> None:
        self._model, self._pixels, self._overlap, self._least = model, test.pixels, overlap, least
        self._answers: dict[int, NDArray[Any]] = {}

    def compare(self, sample_ids: Sequence[int], outputs: NDArray[Any]) -> Columns:
        if new := sorted(set(sample_ids) - self._answers.keys()):
            self._answers.update(zip(new, self._model.score(self._pixels[new]), strict=True))
        answers = [self._answers[sample] for sample in sample_ids]
        iou = np.array(list(map(self._overlap, answers, outputs)))
        return {
            "seed_objects": [count_objects(answer) for answer in answers],
            "objects": [count_objects(output) for output in outputs],
            "iou": iou,
            "failed": iou < self._least,
        }


def oracle_for(task: str, model: Classifier, test: Dataset, settings: Generation) -> Oracle:
    """The oracle that suits a `model.task`."""
    if task == "segmentation":
        overlap = partial(mask_overlap, least_area=settings.least_area)
        return SeedOracle(model, test, overlap, settings.iou)
    if task == "detection":
        return SeedOracle(model, test, box_overlap, settings.iou)
    return LabelOracle(model, test)


def count_objects(answer: NDArray[Any]) -> int:
    """The boxes that were found, or the classes of a mask beyond the one that it must have."""
    is_mask = np.issubdtype(answer.dtype, np.integer)
    return len(np.unique(answer)) - 1 if is_mask else len(_found(answer))


def box_overlap(expected: NDArray[Any], given: NDArray[Any]) -> float:
    """The lowest IoU in the best pairing of boxes of the same class. 0 if one has no partner."""
    from scipy.optimize import linear_sum_assignment

    first, second = _found(expected)[:, None], _found(given)[None]
    if not first.size or first.size != second.size:
        return float(first.size == second.size)
    low = np.maximum(first[..., :2], second[..., :2])
    shared = (np.minimum(first[..., 2:4], second[..., 2:4]) - low).clip(0).prod(-1)
    union = sum((boxes[..., 2:4] - boxes[..., :2]).prod(-1) for boxes in (first, second)) - shared
    same = (first[..., :4] == second[..., :4]).all(-1)
    iou = np.where(same, 1, shared / np.maximum(union, 1e-12)) * (first[..., 5] == second[..., 5])
    lowest = 0.0
    while True:
        # The bonus makes the pairing use only pairs above `lowest`, if any pairing can.
        bonus = len(iou)
        pairs = linear_sum_assignment(np.where(iou > lowest, iou + bonus, 0), maximize=True)
        if iou[pairs].min() <= lowest:
            return lowest
        lowest = float(iou[pairs].min())


def mask_overlap(expected: NDArray[Any], given: NDArray[Any], least_area: float) -> float:
    """The lowest IoU of any class that has `least_area` of either mask.

    A mean would let a large background hide an object that is lost.
    """
    classes = int(max(expected.max(), given.max())) + 1
    first, second, shared = (
        np.bincount(values.ravel(), minlength=classes)
        for values in (expected, given, expected[expected == given])
    )
    larger = np.maximum(first, second)
    counted = larger >= min(max(1, least_area * expected.size), larger.max())
    return float((shared[counted] / (first + second - shared)[counted]).min())


def _found(boxes: NDArray[Any]) -> NDArray[np.float64]:
    return boxes[boxes[:, 4] > 0].astype(np.float64)
