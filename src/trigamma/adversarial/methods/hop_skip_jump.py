"""HopSkipJump, which sees nothing of the model but its decisions."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import QueryAttack
from trigamma.adversarial.unbounded import record_within
from trigamma.config.fields import Count, by_effort
from trigamma.lazy import torch
from trigamma.models import task
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from collections.abc import Callable

    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search

STARTS, BISECTIONS, HALVINGS = 60, 10, 6
"""The most queries that go to finding a start, the boundary, and the size of a step."""
PROBE_LEVELS = 1.0
"""The standard deviation of a probe. The paper's is far smaller, and would round away."""


class HopSkipJump(QueryAttack):
    """Chen et al., "HopSkipJumpAttack: A Query-Efficient Decision-Based Attack", S&P 2020.

    Every query is an 8-bit image. The `started` column is false for a sample where no random
    image had another label, so that the walk could not begin.
    """

    family = "boundary"
    tier = 3
    title = Phrase("HopSkipJump", "HopSkipJump 攻击")
    description = Phrase(
        "Sees only the model's decisions. From a random misclassified image, it walks along the "
        "decision boundary towards the original, estimating the boundary's direction with random "
        "probes (Chen et al., 2020).",
        "仅利用模型的判定结果。从被误判的随机图像出发，用随机探测估计决策边界的法向，"
        "沿边界逐步逼近原图（Chen 等，2020）。",
    )

    norm: Literal["linf", "l2"] = Field("l2", description="The norm of the budget.")
    steps: Count = by_effort(6, 16, 40, "Steps along the boundary.")
    probes: Count = Field(30, description="Queries for the first direction. Step t takes √t times.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        probes = sum(map(self._probes, range(1, self.steps + 1)))
        return STARTS + probes + self.steps * HALVINGS + (self.steps + 1) * (BISECTIONS + 1)

    def run(self, search: Search) -> None:
        rows = search.start()
        # Thresholds for rounding that differ by pixel let a bisection move a few at a time.
        rows.dither = 0.01 + 0.98 * search.uniform(rows)
        started = search.fooled
        started[rows.sample] = _start(search, rows)
        search.columns["started"] = started.cpu().numpy()
        rows.keep(started[rows.sample])
        for step in search.steps(rows, self.steps + 1):
            if step:
                _jump(search, rows, _normal(search, rows, self._probes(step)), step)
            self._bisect(search, rows)
            search.evaluate(rows, rows.image)

    def _probes(self, step: int) -> int:
        return int(self.probes * math.sqrt(step))

    def _bisect(self, search: Search, rows: Rows) -> None:
        """Bring each image as near to its original as stays misclassified."""
        change = rows.image - rows.original
        length = per_image(search.ball.length(change))
        low, high = torch.zeros_like(length), torch.ones_like(length)
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            limit = middle * length
            shorter = middle * change if self.norm == "l2" else change.clamp(-limit, limit)
            wrong = per_image(_move_if_wrong(search, rows, rows.original + shorter))
            low, high = torch.where(wrong, low, middle), torch.where(wrong, middle, high)


def _rounded(rows: Rows, images: Tensor) -> Tensor:
    return (images + rows.dither).floor_().clamp_(0, 255)


def _move_if_wrong(search: Search, rows: Rows, images: Tensor) -> Tensor:
    """Ask for decisions, and make each misclassified image its row's `image`."""
    queries = _rounded(rows, images)
    scores = search.scores(queries)
    record_within(search, rows, queries, scores)
    wrong = _wrong(scores, rows)
    rows.image[wrong] = images[wrong].clamp(0, 255)
    return wrong


def _wrong(scores: Tensor, rows: Rows) -> Tensor:
    """The decision: all that this attack may learn from scores."""
    return task.margin(scores, rows.label) > 0


def _first_wrong(
    search: Search, rows: Rows, tries: int, propose: Callable[[Rows, int], Tensor]
) -> Tensor:
    """Move each row to the first proposal that is misclassified, and say which had one."""
    found = torch.zeros_like(rows.sample, dtype=torch.bool)
    for attempt in range(tries):
        index = (~found).nonzero()[:, 0]
        if not len(index):
            break
        part = rows[index]
        found[index] = _move_if_wrong(search, part, propose(part, attempt))
        rows.image[index] = part.image
    return found


def _start(search: Search, rows: Rows) -> Tensor:
    """Fine noise mostly gets one label, so that class's samples need coarser noise."""
    _, channels, *size = rows.original.shape

    def noise(part: Rows, attempt: int) -> Tensor:
        cells = [max(1, side >> attempt % max(size).bit_length()) for side in size]
        return 255 * torch.nn.functional.interpolate(search.uniform(part, channels, *cells), size)

    rows.image = rows.original.clone()
    return _first_wrong(search, rows, STARTS, noise)


def _jump(search: Search, rows: Rows, normal: Tensor, step: int) -> None:
    """Step off the boundary, halving the step until it lands on the misclassified side."""
    size = search.ball.length(rows.image - rows.original) / math.sqrt(step)
    rows.jump = per_image(size) * search.ball.steepest(normal)
    _first_wrong(search, rows, HALVINGS, lambda part, n: part.image + part.jump / 2**n)


def _normal(search: Search, rows: Rows, probes: int) -> Tensor:
    """The boundary's normal, from which random probes cross it (the paper's equation 16)."""
    centre = _rounded(rows, rows.image)
    signed, total = torch.zeros_like(centre), torch.zeros_like(centre)
    votes = centre.new_zeros(len(rows), 1, 1, 1)
    # Several probes of a row share a batch, to keep it full when few rows are left.
    together = max(1, search.batch_size // len(rows))
    for done in range(0, probes, together):
        count = min(together, probes - done)
        index = torch.arange(len(rows), device=centre.device).repeat(count)
        part = type(rows)(sample=rows.sample[index], label=rows.label[index])
        noise = search.normal(part).mul_(PROBE_LEVELS).unflatten(0, (count, -1))
        queries = noise.round_().add_(centre).clamp_(0, 255)
        wrong = _wrong(search.scores(queries.flatten(0, 1)), part)
        vote = (2.0 * wrong - 1).view(count, -1, 1, 1, 1)
        offsets = queries.sub_(centre)
        signed += (vote * offsets).sum(0)
        total += offsets.sum(0)
        votes += vote.sum(0)
    return signed - torch.where(votes.abs() < probes, votes / probes, 0) * total
