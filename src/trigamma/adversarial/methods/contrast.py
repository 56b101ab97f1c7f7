"""A change of contrast."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference
from trigamma.config.fields import Positive
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


class Contrast(Interference):
    """Annex A.1 b."""

    signs = 2
    title = Phrase("Contrast", "对比度变化")
    description = Phrase(
        "Scales every pixel's difference from the image's mean, and keeps the most harmful factor.",
        "按比例缩放各像素与图像均值之差，保留危害最大的比例。",
    )

    norm: Literal["linf"] = Field("linf", description="The norm of the budget.")
    change: Positive = Field(0.3, lt=1, description="The factor is within this much of 1.")

    def bound(self, shape: Shape) -> Phrase:  # noqa: ARG002
        factors = f"{1 - self.change:g}–{1 + self.change:g}"
        return Phrase(f"factor {factors}", f"比例 {factors}")

    def room(self, shape: Shape) -> float:  # noqa: ARG002
        return math.ceil(255 * self.change) / 255

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:  # noqa: ARG002
        mean = rows.original.double().mean((1, 2, 3), keepdim=True).float()
        return rows.original + per_image(strength * self.change) * (rows.original - mean)
