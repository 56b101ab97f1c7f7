"""The smallest of several budgets at which each seed breaks, found by bisection."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trigamma.adversarial.craft import craft
from trigamma.adversarial.curve_settings import Curve
from trigamma.adversarial.methods.ensemble import Ensemble
from trigamma.data.dataset import Dataset, Labels, Pixels
from trigamma.models.classifier import Classifier
from trigamma.models.fast import Accelerated


class Breaks(NamedTuple):
    """For each seed. One that never breaks has an infinite budget, and its original image."""

    epsilon: NDArray[np.float64]
    images: Pixels
    predictions: Labels


def attack_at(curve: Curve, epsilon: float | None = None) -> Ensemble:
    """The attack that the curve is drawn with."""
    settings = {"norm": curve.norm, "rivals": curve.rivals, "rounds": curve.rounds}
    return Ensemble.model_validate({"method": "ensemble", "epsilon": epsilon, **settings})


def trace(
    model: Classifier,
    fast: Accelerated,
    seeds: Dataset,
    curve: Curve,
    seed: int,
    sample_ids: Sequence[int],
) -> Breaks:
    """A seed that resists one budget is taken to resist the smaller ones."""
    budgets = np.array([*curve.budgets(seeds.shape), np.inf])
    low, high = np.zeros(len(seeds), int), np.full(len(seeds), len(budgets) - 1)
    images, predictions = np.array(seeds.pixels), seeds.labels.copy()
    while (undecided := low < high).any():
        middle = (low + high) // 2
        for rung in np.unique(middle[undecided]):
            rows = np.flatnonzero(undecided & (middle == rung))
            attack, ids = attack_at(curve, budgets[rung]), [sample_ids[i] for i in rows.tolist()]
            pairs = craft(model, seeds[rows], attack, seed=seed, sample_ids=ids, fast=fast)
            broken = rows[~pairs.resisted]
            low[rows[pairs.resisted]], high[broken] = rung + 1, rung
            images[broken] = pairs.images[~pairs.resisted]
            predictions[broken] = pairs.predictions[~pairs.resisted]
    return Breaks(budgets[high], images, predictions)
