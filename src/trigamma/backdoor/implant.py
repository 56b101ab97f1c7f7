"""The poisoned rows that plant a backdoor (clause 5.5.1.1)."""

import math

import numpy as np

from trigamma.backdoor.trigger import Poisoned
from trigamma.data.dataset import Dataset
from trigamma.training.changes import Changes

CHUNK = 256


def poison_with(
    trigger: Poisoned, data: Dataset, classes: int, rng: np.random.Generator
) -> Changes:
    """Images get the trigger and the target's label. With `clean_label`, they have it already."""
    targets = trigger.targets(data.labels, classes)
    eligible = np.flatnonzero((data.labels == targets) == trigger.clean_label)
    count = round(trigger.rate * len(eligible if trigger.clean_label else data))
    rows = np.sort(rng.permutation(eligible)[:count])
    if not len(rows):
        return Changes.none(data)
    parts = np.array_split(rows, math.ceil(len(rows) / CHUNK))
    pixels = np.concatenate([trigger.stamp_to_train(data.pixels[part]) for part in parts])
    return Changes(rows, targets[rows], pixels)
