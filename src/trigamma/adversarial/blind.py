"""The attacks that change an image without asking the model how: noise and interference."""

from __future__ import annotations

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, Literal

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.budget import Budget
from trigamma.adversarial.unbounded import within
from trigamma.config.fields import Count, by_effort
from trigamma.lazy import torch

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search
    from trigamma.data.dataset import Shape
    from trigamma.phrases import Phrase

EASING, EASINGS = 0.8, 24
"""An image over budget is made again at this share of the strength, at most so many times."""


class Blind(Attack):
    """Tries a few changed images of each seed, and keeps the most harmful."""

    tier = 1
    needs_gradients = False

    draws: Count = by_effort(3, 10, 30, "Images tried for each seed.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return self.draws


class Noise(Blind):
    """Annex A.1 a: random changes that fill the budget."""

    family = "noise"

    @abstractmethod
    def noisy(self, search: Search, rows: Rows) -> Tensor:
        """Each row's original with fresh noise."""

    def run(self, search: Search) -> None:
        rows = search.start()
        for _ in search.steps(rows, self.draws):
            search.evaluate(rows, self.noisy(search, rows))


class Interference(Blind):
    """Annex A.1 b: a transformation with a bound in its own terms, such as degrees.

    An image over the norm's budget is never clipped into it, which would make a blend of two
    images: the transformation is made milder. The `strength` column holds the share of the bound
    that each saved image has.
    """

    family = "interference"
    signs: ClassVar[Literal[0, 1, 2]]
    """Strengths are swept over (0, 1] for 1 and [-1, 1] for 2. With 0 only the pattern varies."""
    pattern: ClassVar[int] = 0
    """How many uniform random values `transform` finds in `rows.pattern`."""

    @abstractmethod
    def bound(self, shape: Shape) -> Phrase:
        """The transformation at full strength, for the report."""

    @abstractmethod
    def room(self, shape: Shape) -> float:
        """The default epsilon, which ordinary images stay within at full strength."""

    @abstractmethod
    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:
        """Each row's original, transformed by its share of the bound."""

    def budget(self, shape: Shape) -> Budget:
        return Budget.of(self.norm, self.epsilon or self.room(shape))

    def run(self, search: Search) -> None:
        saved = torch.zeros_like(search.best_margin)
        rows = search.start()
        rows.sign = torch.where(search.uniform(rows, 1)[:, 0] < 0.5, -1.0, 1.0)
        for draw in search.steps(rows, self.draws):
            rows.strength = self._strength(search, rows, draw)
            if self.pattern:
                rows.pattern = search.uniform(rows, self.pattern)
            self._fit(search, rows)
            tried = rows[rows.fits & rows.image.ne(rows.original).flatten(1).any(1)]
            if len(tried):
                before = search.best_margin[tried.sample]
                search.evaluate(tried, tried.image, projected=True)
                better = search.best_margin[tried.sample] > before
                saved[tried.sample[better]] = tried.strength[better]
        search.columns["strength"] = saved.cpu().numpy()

    def _strength(self, search: Search, rows: Rows, draw: int) -> Tensor:
        """A random point of each of several rising intervals, and then the bound itself.

        A single draw is anywhere up to the bound, which makes the method a random mutator.
        """
        if not self.signs:
            return torch.ones_like(rows.sign)
        rungs = math.ceil(self.draws / self.signs)
        from_top = (self.draws - 1 - draw) // self.signs
        slack = search.uniform(rows, 1)[:, 0] * (from_top > 0 or self.draws == 1)
        strength = 1 - (from_top + slack) / rungs
        return strength * rows.sign * (-1) ** draw if self.signs == 2 else strength

    def _fit(self, search: Search, rows: Rows) -> None:
        """Set `rows.image`, lowering `rows.strength` until it `fits` the budget."""
        _, channels, height, width = rows.original.shape

        def make(part: Rows) -> tuple[Tensor, Tensor]:
            images = self.transform(part, part.strength, (height, width, channels))
            images = images.clamp(0, 255).round_()
            return images, within(search, part, images)

        rows.image, rows.fits = make(rows)
        for _ in range(EASINGS):
            over = ~rows.fits
            if not over.any():
                break
            rows.strength[over] *= EASING
            rows.image[over], rows.fits[over] = make(rows[over])


def l2_of(root_mean_square: float, shape: Shape) -> float:
    """The L2 length of a change that has this size at each value."""
    return min(root_mean_square, 1) * math.sqrt(math.prod(shape))
