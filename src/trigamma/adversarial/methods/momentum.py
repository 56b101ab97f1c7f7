"""The momentum iterative method."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.moves import cross_entropy, unit_sum
from trigamma.config.fields import Count, NonNegative, by_effort
from trigamma.lazy import torch
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.adversarial.search import Search


class Momentum(Attack):
    """Dong et al., "Boosting Adversarial Attacks with Momentum", CVPR 2018."""

    family = "gradient"
    tier = 3
    title = Phrase("MI-FGSM", "动量迭代法（MI-FGSM）")
    description = Phrase(
        "Divides the budget into equal steps, each along a running sum of the normalised "
        "gradients of cross-entropy (Dong et al., 2018).",
        "将扰动预算等分为若干步，每步沿归一化交叉熵梯度的累积方向前进（Dong 等，2018）。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    steps: Count = by_effort(10, 10, 20, "Gradient steps.")
    decay: NonNegative = Field(1.0, description="The share of the running sum that a step keeps.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return 2 * self.steps + 1

    def run(self, search: Search) -> None:
        ball, rows = search.ball, search.start()
        rows.image, rows.velocity = rows.original.clone(), torch.zeros_like(rows.original)
        for _, gradient in search.climb(rows, self.steps, cross_entropy):
            rows.velocity.mul_(self.decay).add_(unit_sum(gradient))
            rows.image.add_(ball.steepest(rows.velocity), alpha=ball.radius / self.steps)
