"""Step 4: changing an image with an attack method, within the difference bound."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.balls import ball_of
from trigamma.adversarial.search import Search
from trigamma.config.levels import whole_levels
from trigamma.coverage.settings import is_random
from trigamma.data.dataset import Dataset, Pixels
from trigamma.data.distances import ssim
from trigamma.models.classifier import Classifier
from trigamma.models.fast import Accelerated
from trigamma.models.tensors import to_pixels

EASINGS = (1, 1 / 2, 1 / 4)
"""The shares of a mutator's change that are tried, until one is similar enough to the seed."""


class _Indifferent(nn.Module):
    """Stands in for the model where a method has only one image to choose from."""

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs.new_tensor([1, 0]).expand(len(inputs), 2)


class Mutators:
    """Attack methods by name. `learned` holds the weights of those that learn."""

    def __init__(
        self,
        attacks: Mapping[str, Attack],
        fast: Accelerated,
        learned: Mapping[str, dict[str, Tensor]] | None = None,
    ) -> None:
        self.names = list(attacks)
        self._attacks, self._fast, self._learned = attacks, fast, learned or {}
        stand_in = Classifier(_Indifferent()).to(fast.model.device).eval()
        self._blind = Accelerated(stand_in, fast.batch_size, [])

    def apply(
        self, name: str, parents: Dataset, streams: Sequence[np.random.Generator]
    ) -> tuple[Pixels, int]:
        """A changed image for each parent, and the passes of the model that it took."""
        attack = self._attacks[name]
        if free := is_random(attack):
            parents = Dataset(parents.pixels, np.zeros(len(parents), np.int64))
        ball = ball_of(attack.budget(parents.shape), parents.shape)
        model = self._blind if free else self._fast
        search = Search(model, parents, ball, streams, self._learned.get(name))
        with torch.enable_grad():
            attack.run(search)
        return to_pixels(search.best), 0 if free else search.forward_passes + search.backward_passes


@dataclass(frozen=True)
class Bound:
    """How far a mutant may be from its original seed, however many mutations lie between."""

    linf: float
    ssim: float

    def fit(
        self, seeds: Pixels, parents: Pixels, changed: Pixels
    ) -> tuple[Pixels, NDArray[np.bool_]]:
        """Images cut off at the ceiling and eased to the floor, and which are new and in bounds."""
        images, fits = changed.copy(), np.zeros(len(changed), bool)
        reach, rows = whole_levels(self.linf), np.arange(len(changed))
        for share in EASINGS:
            seed, parent = seeds[rows].astype(np.int16), parents[rows].astype(np.int16)
            moved = parent + np.rint((changed[rows] - parent) * np.float32(share)).astype(np.int16)
            images[rows] = moved = moved.clip(seed - reach, seed + reach)
            rows = rows[(moved != parent).any((1, 2, 3)) & (moved != seed).any((1, 2, 3))]
            fits[rows] = ssim(seeds[rows], images[rows]) >= self.ssim if self.ssim else True
            if not len(rows := rows[~fits[rows]]):
                break
        return images, fits
