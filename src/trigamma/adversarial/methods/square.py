"""The Square attack, which needs scores and no gradients."""

from __future__ import annotations

import bisect
import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial import squares
from trigamma.adversarial.attack import QueryAttack
from trigamma.config.fields import Count, Share, by_effort
from trigamma.lazy import torch
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search

HALVINGS = (10, 50, 200, 500, 1000, 2000, 4000, 6000, 8000)
"""The queries, of every 10,000, after which a square's area halves."""
DRAWN_AHEAD = 64
"""Steps whose random numbers are drawn together, which saves a call for each sample and step."""


class Square(QueryAttack):
    """Andriushchenko et al., "Square Attack: a query-efficient black-box...", ECCV 2020."""

    family = "optimization"
    tier = 3
    title = Phrase("Square", "方块攻击（Square）")
    description = Phrase(
        "A random search that sees only the scores: it changes one square of the image at a time, "
        "and keeps the changes that narrow the margin (Andriushchenko et al., 2020).",
        "仅依据模型输出分数的随机搜索：每次改动图像中的一个方块，保留使分类间隔缩小的改动"
        "（Andriushchenko 等，2020）。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    queries: Count = by_effort(300, 1000, 5000, "Images tried for each seed.")
    first_area: Share = Field(0.3, description="The share of the image in the first square.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return self.queries

    def run(self, search: Search) -> None:
        ball, rows = search.ball, search.start()
        if not len(rows):
            return
        _, channels, height, width = rows.original.shape
        rows.change = self._stripes(search, rows) if self.norm == "linf" else _tiles(search, rows)
        rows.margin = search.evaluate(rows, rows.original + rows.change).margin
        for step in search.steps(rows, self.queries - 1):
            if step % DRAWN_AHEAD == 0:
                rows.draws = search.uniform(rows, DRAWN_AHEAD, squares.PLACING + channels)
            draws, side = rows.draws[:, step % DRAWN_AHEAD], self._side(step, height, width)
            if self.norm == "linf":
                change = squares.repaint(rows.change, side, ball.radius, draws)
            else:
                change = squares.shift_mass(rows.change, side, ball.radius, draws)
                change = ball.steepest(change).mul_(ball.radius)
            images = (rows.original + change).clamp_(0, 255)
            margin = search.evaluate(rows, images, projected=True).margin
            rows.change = (images - rows.original).where(
                per_image(margin > rows.margin), rows.change
            )
            rows.margin = rows.margin.maximum(margin)

    def _side(self, step: int, height: int, width: int) -> int:
        area = self.first_area / 2 ** bisect.bisect_left(HALVINGS, step * 10_000 / self.queries)
        side = round(math.sqrt(area * height * width))
        return min(max(side, 1) if self.norm == "linf" else max(side, 3) | 1, height, width)

    @staticmethod
    def _stripes(search: Search, rows: Rows) -> Tensor:
        _, channels, _, width = rows.original.shape
        stripes = search.ball.radius * squares.signs(search.uniform(rows, channels, 1, width))
        return (rows.original + stripes).clamp_(0, 255).sub_(rows.original)


def _tiles(search: Search, rows: Rows) -> Tensor:
    """The L2 start: a grid of bumps, five to the shorter side."""
    count, channels, height, width = rows.original.shape
    side = max(1, min(height, width) // 5)
    down, across = math.ceil(height / side), math.ceil(width / side)
    draws = search.uniform(rows, down * across, 1 + channels).flatten(0, 1)
    tiles = squares.bumps(side, draws[:, 0]) * squares.signs(draws[:, None, None, 1:])
    grid = tiles.view(count, down, across, side, side, channels).transpose(2, 3)
    grid = grid.reshape(count, down * side, across * side, channels)[:, :height, :width]
    change = search.ball.radius * search.ball.steepest(grid.permute(0, 3, 1, 2))
    return torch.clamp(rows.original + change, 0, 255).sub_(rows.original)
