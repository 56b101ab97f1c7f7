"""Running a method, and holding it to the rate and budget that the report will state."""

import numpy as np

from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.poisoning.poison import Access, CleanLabel, Poison
from trigamma.training.changes import Changes


def craft(attack: Poison, access: Access) -> Changes:
    """The method's changes. A rate of 0 gives none, and so exactly the control."""
    if not attack.rate:
        return Changes.none(access.data)
    changes = attack.craft(access)
    if fault := _fault(attack, access.data, changes, access.classes):
        raise InputError(f"the poisoning method {attack.method} {fault}")
    return changes


def _fault(attack: Poison, data: Dataset, changes: Changes, classes: int) -> str | None:
    rows, labels, pixels = changes.rows, changes.labels, changes.pixels
    allowed, added = attack.count(len(data)), np.sort(rows[rows >= len(data)])
    if not 0 < len(rows) <= allowed:
        return f"gave {len(rows)} rows, where its rate allows 1 to {allowed}"
    if len(np.unique(rows)) < len(rows) or rows.min() < 0:
        return "gave a row twice, or a negative one"
    if labels.shape != rows.shape or not np.isin(labels, range(classes)).all():
        return f"must give each row a label from 0 to {classes - 1}"
    if len(added) and (pixels is None or added[-1] != len(data) + len(added) - 1):
        return f"must give added rows pixels, and number them on from {len(data)}"
    if pixels is not None and (
        pixels.dtype != np.uint8 or pixels.shape != (len(rows), *data.shape)
    ):
        return f"must give each row a uint8 image of shape {data.shape}"
    if isinstance(attack, CleanLabel):
        if len(added) or (labels != data.labels[rows]).any():
            return "has clean labels, so it may neither change a label nor add a row"
        if (most := max(filter(None, distances(data, changes)), default=0)) > attack.radius:
            return f"moved a pixel by {most} levels, past its budget of {attack.radius}"
    if not len(added) and (labels == data.labels[rows]).all() and not any(distances(data, changes)):
        return "changed no label and no pixel"
    return None


def distances(data: Dataset, changes: Changes) -> list[int | None]:
    """The most levels that a pixel of each row has moved. None of an added row."""
    if changes.pixels is None:
        return [0] * len(changes.rows)
    return [
        int(np.abs(image.astype(np.int16) - data.pixels[row]).max()) if row < len(data) else None
        for row, image in zip(changes.rows, changes.pixels, strict=True)
    ]
