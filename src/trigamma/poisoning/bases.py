"""The training images that a targeted poison changes."""

import numpy as np
import torch
from numpy.typing import NDArray

from trigamma.poisoning.poison import Access
from trigamma.training.layers import Head


def nearest_bases(access: Access, head: Head, count: int) -> list[NDArray[np.int64]]:
    """For each target, its share of `count`: the goal class's images with the nearest features."""
    data, targets = access.data, access.targets
    assert targets
    aims = head.features_of(targets.images.pixels)
    costs = np.full((len(aims), len(data)), np.inf)
    for goal in np.unique(targets.goals):
        aiming, bases = targets.goals == goal, data.labels == goal
        distances = torch.cdist(aims[aiming], head.features_of(data.pixels[bases]))
        costs[np.ix_(aiming, bases)] = distances.cpu().numpy()
    access.progress(len(data))
    return share_out(costs, count)


def share_out(costs: NDArray[np.floating], count: int) -> list[NDArray[np.int64]]:
    """Up to `count` training rows, as targets take turns to pick their cheapest free one.

    `costs` is targets × rows, and infinite where a row is of no use to a target.
    """
    wishes = [iter(np.argsort(row, kind="stable")[: np.isfinite(row).sum()]) for row in costs]
    owners: dict[int, int] = {}
    while len(owners) < count:
        before = len(owners)
        for target, wished in enumerate(wishes):
            row = next((row for row in wished if row not in owners), None)
            if row is not None and len(owners) < count:
                owners[row] = target
        if len(owners) == before:
            break
    rows, targets = np.array(list(owners), np.int64), np.array(list(owners.values()))
    return [rows[targets == target] for target in range(len(costs))]
