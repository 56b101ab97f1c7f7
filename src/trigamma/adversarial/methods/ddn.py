"""Decoupled direction and norm."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.moves import cross_entropy
from trigamma.adversarial.unbounded import ascend_freely
from trigamma.config.fields import Count, Positive, by_effort
from trigamma.lazy import torch
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.adversarial.search import Search

FIRST_NORM, LARGEST_NORM = 0.5, 1.25
"""In budgets. A direction that is best far beyond the budget is of no use within it."""


class DDN(Attack):
    """Rony et al., "Decoupling Direction and Norm for Efficient Gradient-Based L2 Adversarial
    Attacks and Defenses", CVPR 2019.

    Lengths are in budgets where the paper's are absolute, and a sample stops at its first
    success within the budget.
    """

    family = "optimization"
    tier = 3
    title = Phrase("DDN", "方向与范数解耦攻击（DDN）")
    description = Phrase(
        "Turns the change up the gradient of cross-entropy, lengthening it while the model is "
        "right and shortening it while the model is wrong (Rony et al., 2019), until it succeeds "
        "within the budget.",
        "沿交叉熵梯度调整扰动方向；模型判断正确时增大范数，判断错误时减小范数（Rony 等，2019），"
        "直至在扰动预算之内成功。",
    )

    norm: Literal["l2"] = Field("l2", description="The norm of the budget.")
    steps: Count = by_effort(30, 100, 300, "The most gradient steps.")
    gamma: Positive = Field(0.05, lt=1, description="The share by which a step changes the norm.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return 3 * self.steps + 1

    def run(self, search: Search) -> None:
        ball = search.ball
        rows = search.start()
        rows.image = rows.original
        rows.norm = rows.original.new_full((len(rows),), FIRST_NORM * ball.radius)
        for step in search.steps(rows, self.steps + 1):
            change = rows.image - rows.original
            if step == self.steps:
                search.evaluate(rows, rows.original + ball.radius * ball.steepest(change))
                break
            margin, gradient = ascend_freely(search, rows, rows.image, cross_entropy)
            size = 0.01 + 0.99 * (1 + math.cos(math.pi * step / self.steps)) / 2
            change.add_(ball.steepest(gradient), alpha=size * ball.radius)
            factor = torch.where(margin > 0, 1 - self.gamma, 1 + self.gamma)
            # Clipping shortens a change, so the limit is on what is left of it.
            spent = ball.length(rows.image - rows.original) >= LARGEST_NORM * ball.radius
            rows.norm = rows.norm * torch.where(spent, factor.clamp_max(1), factor)
            rows.norm.clamp_(max=255 * math.sqrt(change[0].numel()))
            change = per_image(rows.norm) * ball.steepest(change)
            rows.image = change.add_(rows.original).clamp_(0, 255)
