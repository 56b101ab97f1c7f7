"""A small shift."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference, l2_of
from trigamma.adversarial.warping import coordinates, resample
from trigamma.config.fields import Count
from trigamma.lazy import torch
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


class Shift(Interference):
    """Annex A.1 b."""

    signs = 1
    pattern = 1
    title = Phrase("Shift", "平移")
    description = Phrase(
        "Moves the image by whole pixels in random directions, and keeps the most harmful move.",
        "沿随机方向将图像平移整数个像素，保留危害最大的一次。",
    )

    norm: Literal["l2"] = Field("l2", description="The norm of the budget.")
    pixels: Count | None = Field(
        None, description="The longest move along each axis. Default: 1/16 of the shorter side."
    )

    def bound(self, shape: Shape) -> Phrase:
        return Phrase("±{n} px on each axis", "每个方向 ±{n} 像素").fill(n=self.longest(shape))

    def room(self, shape: Shape) -> float:
        return l2_of(2 * math.sqrt(self.longest(shape) / min(shape[:2])), shape)

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:
        angle = 2 * math.pi * rows.pattern
        direction = torch.cat([angle.cos(), angle.sin()], dim=1)
        reach = (strength[:, None] * self.longest(shape)).ceil()
        move = (reach * direction / direction.abs().amax(1, keepdim=True)).round()[..., None, None]
        right, down = coordinates(rows.original)
        return resample(rows.original, right - move[:, 0], down - move[:, 1])

    def longest(self, shape: Shape) -> int:
        """The move at full strength, in pixels."""
        return self.pixels or max(1, round(min(shape[:2]) / 16))
