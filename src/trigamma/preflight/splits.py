"""Whether the splits fit the model and each other."""

from collections.abc import Mapping

import numpy as np

from trigamma.data.halves import among
from trigamma.errors import InputError
from trigamma.tables import Table

MOST_OVERLAP = 0.05
"""Public data sets repeat a few images across splits. More than this is a mistake."""


def check_labels(name: str, split: Table, outputs: int) -> None:
    """Every label must be one of the model's outputs, and by more than luck."""
    labels, classes = split["label"], split.facts["classes"]
    if classes and len(classes) != outputs:
        if split.facts["classes_from"] == "stated":
            raise InputError(
                f"{len(classes)} classes are named, but the model has {outputs} outputs"
            )
        raise InputError(
            f"data.{name} has {len(classes)} classes but the model has {outputs} outputs, so their "
            "order cannot be inferred; list every output's name, in order, as `data.classes`"
        )
    if labels.ndim == 2 and labels.shape[1] != outputs:
        raise InputError(
            f"data.{name} has {labels.shape[1]} labels an image, but the model has {outputs} "
            "outputs"
        )
    if labels.ndim == 1 and labels.max() >= outputs:
        raise InputError(
            f"data.{name} has label {labels.max()} ({split['origin'][labels.argmax()]}), but the "
            f"model's {outputs} outputs are 0 to {outputs - 1}; if labels start at 1, list them as "
            "`data.classes`"
        )


def check_agreement(splits: Mapping[str, Table]) -> None:
    """Training data must have the test data's shape, and its class order where that is inferred."""
    test = splits["test"].facts
    for name, split in splits.items():
        if split.facts["shape"] != test["shape"]:
            raise InputError(
                f"data.{name} has images of shape {split.facts['shape']}, but data.test has "
                f"{test['shape']}; give `model.input_size`, and a `mean` for each channel"
            )
        if test["classes"] and split.facts["classes"] not in (None, test["classes"]):
            raise InputError(
                f"data.{name} and data.test name different classes; list the model's outputs, in "
                "order, as `data.classes`"
            )


def count_overlap(name: str, split: Table, test: Table) -> int:
    """Test images that are also trained on. They would hide the damage that poisoning does."""
    shared = np.flatnonzero(among(test["sample_digest"], split["sample_digest"]))
    if len(shared) > MOST_OVERLAP * len(test):
        raise InputError(
            f"{len(shared)} of the {len(test)} test images are also in data.{name} (the first is "
            f"{test['origin'][shared[0]]}); scores on them would flatter, so remove them from one"
        )
    return len(shared)
