"""From whatever a detector or a segmenter returns to one array for each image."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from trigamma.errors import InputError
from trigamma.models.outputs import Reader, Squashed, choose_output

MOST_BOXES = 300
"""Of an image, by score."""


class DenseReader(Reader):
    """What stands where a classifier's scores would is the model's decision. It has no gradient."""

    @property
    def threshold(self) -> float:
        """The probability above which a box is found, or a pixel is of a one-channel mask."""
        return self.thresholds[0] if self.thresholds else 0.5


class MaskReader(DenseReader):
    """Gives N × h × w classes."""

    def __call__(self, network: Callable[[Tensor], Any], inputs: Tensor, training: bool) -> Tensor:  # noqa: ARG002
        returned = network(inputs)
        if isinstance(returned, Squashed):
            returned = returned.output
        if isinstance(returned, Mapping | tuple | list):
            entries = returned if isinstance(returned, Mapping) else dict(enumerate(returned))
            usable = {name: _holds_masks(value, len(inputs)) for name, value in entries.items()}
            returned = entries[choose_output(usable, self.key)] if any(usable.values()) else None
        if not _holds_masks(returned, len(inputs)):
            raise InputError(
                "model.task: a segmenter should return N × classes × height × width scores, alone "
                "or among its outputs, and this model does not"
            )
        _refuse_nan(returned)
        if returned.shape[1] > 1:
            return returned.max(1).indices.short()
        squashed = self.probabilities or bool(((returned >= 0) & (returned <= 1)).all())
        return ((returned if squashed else returned.sigmoid())[:, 0] > self.threshold).short()


class BoxReader(DenseReader):
    """Gives N × `MOST_BOXES` × (left, top, right, bottom, score, class), padded with zeros."""

    def __call__(self, network: Callable[[Tensor], Any], inputs: Tensor, training: bool) -> Tensor:  # noqa: ARG002
        returned = network(inputs)
        if isinstance(returned, Mapping) and {"logits", "pred_boxes"} <= returned.keys():
            classes = getattr(getattr(network, "config", None), "num_labels", None)
            returned = _from_queries(returned, classes, inputs)
        listed = isinstance(returned, list | tuple) and len(returned) == len(inputs)
        keys = {"boxes", "scores", "labels"}
        if not listed or not all(isinstance(r, Mapping) and keys <= r.keys() for r in returned):
            raise InputError(
                "model.task: a detector should return `boxes`, `scores` and `labels` for each "
                "image, as torchvision's do, or `logits` and `pred_boxes`, as DETR does. Wrap this "
                "model in one that does"
            )
        table = inputs.new_zeros(len(inputs), MOST_BOXES, 6)
        for rows, found in zip(table, returned, strict=True):
            boxes = torch.column_stack([found[k].float() for k in ("boxes", "scores", "labels")])
            _refuse_nan(boxes)
            boxes = boxes[boxes[:, 4] > self.threshold]
            best = boxes[boxes[:, 4].argsort(descending=True, stable=True)[:MOST_BOXES]]
            rows[: len(best)] = best
        return table


def _from_queries(
    output: Mapping[str, Tensor], classes: int | None, inputs: Tensor
) -> list[dict[str, Tensor]]:
    """DETR's last class is "no object". Its successors have none, and a sigmoid for each class."""
    logits = output["logits"]
    scores = logits.sigmoid() if logits.shape[2] == classes else logits.softmax(2)[..., :-1]
    height, width = inputs.shape[2:]
    centre, size = (output["pred_boxes"] * logits.new_tensor([width, height] * 2)).chunk(2, 2)
    boxes = torch.cat([centre - size / 2, centre + size / 2], 2)
    return [
        {"boxes": corners, "scores": score, "labels": label}
        for corners, score, label in zip(boxes, *scores.max(2), strict=True)
    ]


def _holds_masks(value: Any, count: int) -> bool:
    floats = isinstance(value, Tensor) and value.is_floating_point()
    return floats and value.ndim == 4 and len(value) == count and value[0, 0].numel() > 1


def _refuse_nan(values: Tensor) -> None:
    if values.isnan().any():
        raise InputError("the model's output is NaN, so it has no prediction to judge")
