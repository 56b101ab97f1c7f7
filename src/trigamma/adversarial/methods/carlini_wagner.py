"""The L2 attack of Carlini and Wagner."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.unbounded import ascend_freely, steepness
from trigamma.config.fields import Count, Positive, by_effort
from trigamma.lazy import torch
from trigamma.models import task
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search

MIDDLE, REACH = 127.5, 160.0
"""A level is MIDDLE + REACH · tanh(w), clipped. With no more reach than the range of pixels,
black and white would lie where tanh is flat, and take hundreds of steps to move."""
BETAS = 0.9, 0.999


class CarliniWagner(Attack):
    """Carlini and Wagner, "Towards Evaluating the Robustness of Neural Networks", S&P 2017.

    The search for the constant starts where a linear model's optimum would lie on the budget,
    and a sample stops at its first success within the budget.
    """

    family = "optimization"
    tier = 3
    title = Phrase("Carlini–Wagner", "C&W 攻击")
    description = Phrase(
        "Minimises the squared change plus a multiple of the true class's lead with Adam, and "
        "bisects for that multiple (Carlini and Wagner, 2017), until it succeeds within the "
        "budget.",
        "用 Adam 最小化扰动的平方和与正确类别领先幅度的加权和，并二分搜索权重"
        "（Carlini 与 Wagner，2017），直至在扰动预算之内成功。",
    )

    norm: Literal["l2"] = Field("l2", description="The norm of the budget.")
    steps: Count = by_effort(20, 40, 100, "Adam steps for each constant.")
    rounds: Count = by_effort(2, 3, 6, "Constants tried.")
    learning_rate: Positive | None = Field(
        None, description="Adam's. Default: the budget as a root mean square over pixel values."
    )

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return 2 + self.rounds * (3 * self.steps + 1)

    def run(self, search: Search) -> None:
        rows = search.start()
        for attempt in search.steps(rows, self.rounds):
            if attempt == 0:
                rows.margin, rows.gradient = ascend_freely(search, rows, rows.original, _margin)
                rows.constant = search.ball.radius / steepness(search, rows.gradient)
                rows.low = torch.zeros_like(rows.constant)
                rows.high = torch.full_like(rows.constant, torch.inf)
            crossed = self._minimise(search, rows[:])[rows.sample]
            rows.low = torch.where(crossed, rows.low, rows.constant)
            rows.high = torch.where(crossed, rows.constant, rows.high)
            middle = (rows.low + rows.high) / 2
            rows.constant = torch.where(rows.high.isinf(), 10 * rows.constant, middle)

    def _minimise(self, search: Search, rows: Rows) -> Tensor:
        """Run Adam from the originals. For each sample, whether it ever crossed the boundary."""
        from trigamma.adversarial.search import MARGIN

        values = rows.original[0].numel()
        rate = self.learning_rate or search.ball.radius / 255 / math.sqrt(values)
        crossed = torch.zeros_like(search.fooled)
        rows.w = ((rows.original - MIDDLE) / REACH).atanh()
        rows.mean, rows.square = torch.zeros_like(rows.w), torch.zeros_like(rows.w)
        for step in search.steps(rows, self.steps):
            tanh = rows.w.tanh()
            pull = per_image(rows.constant * (rows.margin <= MARGIN)) * rows.gradient
            # A flat start makes the constant vast or infinite.
            pull = pull.nan_to_num_(0).clamp_(-1e9, 1e9)
            slope = MIDDLE + REACH * tanh - rows.original - pull
            slope *= 1 - tanh.square()
            rows.mean.lerp_(slope, 1 - BETAS[0])
            rows.square.lerp_(slope.square(), 1 - BETAS[1])
            spread = (rows.square / (1 - BETAS[1] ** (step + 1))).sqrt_().add_(1e-3)
            rows.w.addcdiv_(rows.mean, spread, value=-rate / (1 - BETAS[0] ** (step + 1)))
            rows.image = (MIDDLE + REACH * rows.w.tanh()).clamp_(0, 255)
            rows.margin, rows.gradient = ascend_freely(search, rows, rows.image, _margin)
            crossed[rows.sample] |= rows.margin > 0
        rows.keep(~search.fooled[rows.sample])
        if len(rows):
            direction = search.ball.steepest(rows.image - rows.original)
            search.evaluate(rows, rows.original + search.ball.radius * direction)
        return crossed


def _margin(scores: Tensor, rows: Rows) -> Tensor:
    return task.margin(scores, rows.label)
