"""Auto-PGD on cross-entropy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.moves import cross_entropy, random_start
from trigamma.config.fields import Count, by_effort
from trigamma.lazy import torch
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.adversarial.search import Search

INERTIA = 0.25
"""The paper's 1 − α."""
RISING = 0.75
"""The paper's ρ: the share of steps that must raise the loss for the step size to stay."""


def checkpoints(steps: int) -> dict[int, int]:
    """The steps at which the step size may halve, each with the steps since the one before."""
    found, previous, percent, gap = {}, 0, 22, 22
    while (step := -(-percent * steps // 100)) < steps:
        if step > previous:
            found[step], previous = step - previous, step
        gap = max(gap - 3, 6)
        percent += gap
    return found


class APGD(Attack):
    """Croce and Hein, "Reliable Evaluation of Adversarial Robustness...", ICML 2020."""

    family = "gradient"
    tier = 3
    title = Phrase("APGD", "自适应投影梯度下降（APGD）")
    description = Phrase(
        "Projected steps with momentum up the gradient of cross-entropy. When progress stalls, "
        "it halves the step and returns to the best point (Croce and Hein, 2020).",
        "带动量地沿交叉熵梯度作投影迭代；进展停滞时将步长减半，并回到当前最优点"
        "（Croce 与 Hein，2020）。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    steps: Count = by_effort(20, 50, 100, "Gradient steps from each start.")
    restarts: Count = by_effort(1, 1, 3, "Random starts.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return self.restarts * (2 * self.steps + 1)

    def run(self, search: Search) -> None:
        for _ in range(self.restarts):
            self._from_random_start(search)

    def _from_random_start(self, search: Search) -> None:
        ball, rows, spans = search.ball, search.start(), checkpoints(self.steps)
        rows.image = rows.previous = rows.peak = random_start(search, rows, self.norm)
        rows.peak_gradient = torch.zeros_like(rows.image)
        rows.size = rows.image.new_full((len(rows),), 2 * ball.radius)
        rows.loss = rows.peak_loss = rows.checked_loss = torch.full_like(rows.size, -torch.inf)
        rows.rises = torch.full_like(rows.size, -1)
        rows.halved = torch.ones_like(rows.size, dtype=torch.bool)
        for step, (trial, gradient) in enumerate(search.climb(rows, self.steps, cross_entropy)):
            loss = cross_entropy(trial.scores, rows)
            rows.rises, rows.loss = rows.rises + (loss > rows.loss), loss
            higher = per_image(loss > rows.peak_loss)
            rows.peak = rows.image.where(higher, rows.peak)
            rows.peak_gradient = gradient.where(higher, rows.peak_gradient)
            rows.peak_loss = rows.peak_loss.maximum(loss)
            if step in spans:
                stuck = ~rows.halved & (rows.peak_loss <= rows.checked_loss)
                rows.halved = stuck | (rows.rises < RISING * spans[step])
                rows.size = rows.size.where(~rows.halved, rows.size / 2)
                rows.image = rows.peak.where(per_image(rows.halved), rows.image)
                gradient = rows.peak_gradient.where(per_image(rows.halved), gradient)
                rows.checked_loss, rows.rises = rows.peak_loss, torch.zeros_like(rows.rises)
            moved = rows.image.addcmul(ball.steepest(gradient), per_image(rows.size))
            moved = ball.project(moved, rows.original)
            if step:
                moved.lerp_(2 * rows.image - rows.previous, INERTIA)
            rows.previous, rows.image = rows.image, moved
