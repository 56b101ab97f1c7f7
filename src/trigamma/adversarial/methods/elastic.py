"""Elastic distortion."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference, l2_of
from trigamma.adversarial.warping import coordinates, resample
from trigamma.config.fields import Positive
from trigamma.lazy import torch
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


KNOTS = 5
"""Random displacements along each side, between which the field is interpolated."""


class Elastic(Interference):
    """Annex A.1 b."""

    signs = 0
    pattern = 2 * KNOTS**2
    title = Phrase("Elastic distortion", "弹性形变")
    description = Phrase(
        "Moves pixels along a smooth random field, and keeps the most harmful draw.",
        "沿平滑的随机位移场移动像素，保留危害最大的一次抽样。",
    )

    norm: Literal["l2"] = Field("l2", description="The norm of the budget.")
    pixels: Positive | None = Field(
        None, description="The farthest that a pixel moves. Default: 1/20 of the shorter side."
    )

    def bound(self, shape: Shape) -> Phrase:
        return Phrase("moves ≤ {n:.3g} px", "位移 ≤ {n:.3g} 像素").fill(n=self._pixels(shape))

    def room(self, shape: Shape) -> float:
        return l2_of(1.2 * math.sqrt(self._pixels(shape) / min(shape[:2])), shape)

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:
        knots = (2 * rows.pattern - 1).view(-1, 2, KNOTS, KNOTS)
        field = torch.nn.functional.interpolate(
            knots, shape[:2], mode="bicubic", align_corners=True
        )
        farthest = field[:, 0].hypot(field[:, 1]).amax((1, 2))
        field *= per_image(strength * self._pixels(shape) / farthest)
        right, down = coordinates(rows.original)
        return resample(rows.original, right + field[:, 0], down + field[:, 1])

    def _pixels(self, shape: Shape) -> float:
        return self.pixels or min(shape[:2]) / 20
