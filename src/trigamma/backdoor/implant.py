"""The poisoned rows that plant a backdoor (clause 5.5.1.1)."""

import numpy as np

from trigamma.backdoor.trigger import Trigger
from trigamma.data.dataset import Dataset
from trigamma.training.changes import Changes


def poison_with(trigger: Trigger, data: Dataset, rng: np.random.Generator) -> Changes:
    """Images of other classes get the trigger and the target's label."""
    others = np.flatnonzero(data.labels != trigger.target)
    rows = np.sort(rng.permutation(others)[: round(trigger.rate * len(data))])
    return Changes(rows, np.full(len(rows), trigger.target), trigger.stamp(data.pixels[rows]))
