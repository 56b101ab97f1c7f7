"""Run one attack over a set of seeds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.balls import ball_of
from trigamma.adversarial.blocks import groups
from trigamma.adversarial.budget import SMALL_SIDE, Budget
from trigamma.adversarial.judge import judge
from trigamma.adversarial.search import Search
from trigamma.data.dataset import Dataset, Labels, Pixels
from trigamma.models.classifier import Classifier
from trigamma.models.fast import Accelerated, accelerate
from trigamma.models.hardware import pixel_batch
from trigamma.models.tensors import to_pixels
from trigamma.randomness import stream

FEW_PASSES = 128
"""Below this many passes, a faster copy costs more than it saves."""


@dataclass(frozen=True)
class Pairs:
    """An attack image for each seed, with the judge's verdict and the cost."""

    images: Pixels
    predictions: Labels
    resisted: NDArray[np.bool_]
    columns: dict[str, NDArray[np.generic]]
    budget: Budget
    forward_passes: int
    backward_passes: int
    seconds: float


def searched_with(model: Classifier, examples: Pixels, attack: Attack, seeds: int) -> Accelerated:
    """A faster copy, or the model itself for an attack too brief to repay making one."""
    passes = attack.passes(classes=2) if attack.tier <= 2 else None
    # Much of that cost is fixed, so large images repay it sooner.
    few = FEW_PASSES if max(examples.shape[1:3]) <= SMALL_SIDE else FEW_PASSES // 4
    if passes and passes * seeds < few:
        return Accelerated(model, pixel_batch(examples.shape[1:], model.device), [])
    return accelerate(model, examples)


def craft(
    model: Classifier,
    seeds: Dataset,
    attack: Attack,
    *,
    seed: int = 0,
    name: str = "",
    sample_ids: Sequence[int] | None = None,
    learned: dict[str, Tensor] | None = None,
    fast: Accelerated | None = None,
) -> Pairs:
    """Attack seeds that the model classifies correctly. Repeated calls may share one `fast`."""
    began = time.perf_counter()
    ids = range(len(seeds)) if sample_ids is None else sample_ids
    budget = attack.budget(seeds.shape)
    images = np.array(seeds.pixels)
    predictions, resisted = seeds.labels.copy(), np.ones(len(seeds), bool)
    columns: list[dict[str, NDArray[np.generic]]] = []
    forward = backward = 0
    for part in groups(model, seeds.shape, len(seeds)):
        fast = fast or searched_with(model, seeds.pixels, attack, len(seeds))
        streams = [stream(seed, name, sample) for sample in ids[part]]
        search = Search(fast, seeds[part], ball_of(budget, seeds.shape), streams, learned)
        attack.run(search)
        images[part] = to_pixels(search.best)
        predictions[part], resisted[part] = judge(model, seeds[part], images[part], budget)
        if attack.needs_gradients:
            search.columns["gradient_not_finite"] = search.nonfinite.cpu().numpy()
        columns.append(search.columns)
        forward += search.forward_passes + len(streams)
        backward += search.backward_passes
    joined = {k: np.concatenate([c[k] for c in columns]) for k in (columns[0] if columns else ())}
    seconds = time.perf_counter() - began
    return Pairs(images, predictions, resisted, joined, budget, forward, backward, seconds)
