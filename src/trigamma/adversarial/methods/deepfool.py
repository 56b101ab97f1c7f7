"""DeepFool."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.unbounded import steepness
from trigamma.config.fields import Count, NonNegative, by_effort
from trigamma.lazy import torch
from trigamma.models import task
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search

NEAR = 1.5
"""A boundary is measured again while it seems within this many times the nearest's distance."""
PATIENCE, PROGRESS = 3, 0.01
"""A sample is given up after so many steps that each close less than this share of its gap."""
STRETCH, STRETCHES = 1.1, 12
"""The nth try at a step is STRETCH ** n times as long as the one before."""


class DeepFool(Attack):
    """Moosavi-Dezfooli et al., "DeepFool: A Simple and Accurate Method to Fool Deep Neural
    Networks", CVPR 2016.

    Unlike in the paper, steps stay within the budget and are long enough to survive rounding,
    and boundaries known to be far are not measured at every step.
    """

    family = "boundary"
    tier = 3
    title = Phrase("DeepFool", "DeepFool")
    description = Phrase(
        "Repeatedly linearises the model and steps just across the nearest decision boundary "
        "(Moosavi-Dezfooli et al., 2016), within the budget and on the 8-bit grid.",
        "反复将模型线性化，并恰好越过最近的决策边界（Moosavi-Dezfooli 等，2016）；"
        "每一步都在扰动预算之内，并落在 8 位像素网格上。",
    )

    norm: Literal["linf", "l2"] = Field("l2", description="The norm of the budget.")
    steps: Count = by_effort(10, 25, 50, "The most steps.")
    candidates: Count = by_effort(3, 9, 20, "Rival classes, taken in order of their scores.")
    overshoot: NonNegative = Field(0.02, description="How far past the boundary a step aims.")

    def passes(self, classes: int) -> int:
        return 1 + self.steps * (1 + 2 * min(self.candidates, classes))

    def run(self, search: Search) -> None:
        rows = search.start()
        rows.iterate = rows.original
        for step in search.steps(rows, self.steps + 1):
            rows.image, scores, margin = search.evaluate(rows, rows.iterate, projected=True)
            rivals = task.rivals(scores, rows.label)
            if step == 0:
                ways = rivals.shape[1] - (rows.label.ndim == 1)
                rows.rivals = rivals.topk(min(self.candidates, ways)).indices
                rows.steepness = torch.full_like(rows.rivals, torch.inf, dtype=margin.dtype)
                rows.highest = torch.full_like(margin, -torch.inf)
                rows.idle = torch.zeros_like(margin)
            rows.gaps = -rivals.gather(1, rows.rivals)
            rows.idle = (rows.idle + 1) * (margin <= (1 - PROGRESS) * rows.highest)
            rows.highest = rows.highest.maximum(margin)
            rows.keep(~search.fooled[rows.sample] & (rows.idle < PATIENCE))
            if step < self.steps and len(rows):
                self._find_nearest(search, rows)
                self._cross(search, rows)

    def _find_nearest(self, search: Search, rows: Rows) -> None:
        """Set the `distance` to the nearest linearised boundary, its `normal` and its `gain`."""
        from trigamma.adversarial.search import MARGIN

        gains = (1 + self.overshoot) * rows.gaps.clamp_min(0) + 2 * MARGIN
        guesses, order = (gains / rows.steepness).sort(stable=True)
        rows.distance = torch.full_like(rows.highest, torch.inf)
        rows.gain, rows.normal = torch.zeros_like(rows.highest), torch.zeros_like(rows.image)
        for guess, slot in zip(guesses.T, order.T, strict=True):
            index = (guess <= NEAR * rows.distance).nonzero()[:, 0]
            if not len(index):
                break
            rows.rival = rows.rivals.gather(1, slot[:, None])
            part, pairs = rows[index], (index, slot[index])
            _, normal = search.gradients(part, part.image, _rival_margin)
            normal *= torch.where(normal > 0, part.image < 255, part.image > 0)
            rows.steepness[pairs] = steepness(search, normal)
            distance = gains[pairs] / rows.steepness[pairs]
            nearer = distance < part.distance
            rows.distance[index[nearer]] = distance[nearer]
            rows.gain[index[nearer]] = gains[pairs][nearer]
            rows.normal[index[nearer]] = normal[nearer]

    def _cross(self, search: Search, rows: Rows) -> None:
        """Lengthen each step until the linear model says that its rounded image is across."""
        ball = search.ball
        rows.direction = ball.steepest(rows.normal)
        rows.index = torch.arange(len(rows), device=rows.sample.device)
        short, moved = rows[:], torch.empty_like(rows.iterate)
        for stretch in range(STRETCHES):
            short.distance = (short.distance * STRETCH**stretch).clamp_max(2 * ball.radius)
            images = short.iterate + per_image(short.distance) * short.direction
            moved[short.index] = images = ball.project(images, short.original)
            change = ball.snap(images, short.original) - short.image
            gain = (short.normal * change).sum((1, 2, 3))
            short.keep((gain < short.gain) & (short.distance < 2 * ball.radius))
            if not len(short):
                break
        rows.iterate = moved


def _rival_margin(scores: Tensor, rows: Rows) -> Tensor:
    return task.rivals(scores, rows.label).gather(1, rows.rival)[:, 0]
