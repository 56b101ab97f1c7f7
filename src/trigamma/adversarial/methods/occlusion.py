"""A patch that hides part of the image."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference
from trigamma.adversarial.budget import SLACK
from trigamma.config.fields import Positive
from trigamma.lazy import torch
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


class Occlusion(Interference):
    """Annex A.1 b."""

    signs = 0
    pattern = 3
    title = Phrase("Occlusion", "遮挡")
    description = Phrase(
        "Covers a random place with a nearly square patch of a random grey, and keeps the most "
        "harmful draw.",
        "用随机灰度的近方形色块遮挡随机位置，保留危害最大的一次抽样。",
    )

    norm: Literal["l0"] = Field("l0", description="The norm of the budget.")
    epsilon: Positive | None = Field(None, description="The share covered. Default: 0.03.")

    def bound(self, shape: Shape) -> Phrase:
        share = f"{self.budget(shape).epsilon:.1%}"
        return Phrase(f"≤ {share} of the area", f"面积 ≤ {share}")

    def room(self, shape: Shape) -> float:
        return max(0.03, 1 / math.prod(shape[:2]))

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:
        height, width, _ = shape
        area = per_image(strength) * math.floor(self.budget(shape).epsilon * height * width + SLACK)
        tall = area.sqrt().floor().clamp(1, height)
        wide = (area / tall).floor().clamp(max=width)
        top, left, grey = map(per_image, rows.pattern.T)
        covered = _span(height, tall, top).mT & _span(width, wide, left)
        return torch.where(covered, (256 * grey).floor(), rows.original)


def _span(size: int, length: Tensor, place: Tensor) -> Tensor:
    """Which of `size` positions a run covers, wherever `place` in [0, 1) puts it."""
    offset = torch.arange(size, device=place.device) - (place * (size - length + 1)).floor()
    return (offset >= 0) & (offset < length)
