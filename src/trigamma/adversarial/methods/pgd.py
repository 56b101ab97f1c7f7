"""Projected gradient descent."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.moves import cross_entropy, random_start
from trigamma.config.fields import Count, Positive, by_effort
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.adversarial.search import Search


class PGD(Attack):
    """Madry et al., "Towards Deep Learning Models Resistant to Adversarial Attacks", ICLR 2018."""

    family = "gradient"
    tier = 3
    title = Phrase("PGD", "投影梯度下降（PGD）")
    description = Phrase(
        "From a random start, repeated steps up the gradient of cross-entropy, each projected "
        "back into the budget (Madry et al., 2018).",
        "从随机起点出发，沿交叉熵梯度反复迭代，每步投影回扰动预算之内（Madry 等，2018）。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    steps: Count = by_effort(10, 40, 100, "Gradient steps from each start.")
    restarts: Count = by_effort(1, 1, 3, "Random starts.")
    relative_step: Positive | None = Field(
        None, description="A step as a share of the budget. Default: 1/4, or 2.5/steps if larger."
    )

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return self.restarts * (2 * self.steps + 1)

    def run(self, search: Search) -> None:
        from trigamma.adversarial.cycles import leave_cycles

        ball = search.ball
        size = ball.radius * (self.relative_step or max(0.25, 2.5 / self.steps))
        review = leave_cycles if self.norm == "linf" else None
        for _ in range(self.restarts):
            rows = search.start()
            rows.image = random_start(search, rows, self.norm)
            for _, gradient in search.climb(rows, self.steps, cross_entropy, review):
                rows.image.add_(ball.steepest(gradient), alpha=size)
